#include <sys/stat.h>

#include <thread>

#include "scratch.hpp"

namespace cupola::io {
namespace {

using Input = Scratch;

constexpr const char* text = "a,b\n1,2\n";
constexpr const char* cells = "a: 1 | b: 2";

TEST_F(Input, DecompressesAndNoticesTruncation) {
  std::string rows = "a\n";
  for (int row = 0; row < 20000; ++row) {
    rows += std::to_string(row * 7919 % 10007) + '\n';
  }
  for (const char* filter : {"gzip", "bzip2", "xz", "zstd"}) {
    EXPECT_EQ(show(read(compress(text, filter))), cells) << filter;
    const std::string packed = compress(rows, filter);
    for (const std::size_t kept : {packed.size() / 2, packed.size() - 3}) {
      EXPECT_THAT(reading(packed.substr(0, kept)), throws<InvalidInput>("cut short"))
          << filter << kept;
    }
  }
}

TEST_F(Input, NoticesAWrongGzipChecksum) {
  std::string packed = compress(text, "gzip");
  packed[packed.size() - 8] ^= 1;
  EXPECT_THAT(reading(packed), throws<InvalidInput>("damaged", "checksum"));
}

TEST_F(Input, ReadsAZipOfOneFile) {
  EXPECT_EQ(show(read(zip({{"a.csv", text}, {"__MACOSX/._a.csv", "x"}}), {}, "t.zip")), cells);
  EXPECT_THAT(reading(zip({{"a.xml", "x"}, {"b.xml", "y"}}), {}, "t.xlsx"),
              throws<InvalidInput>("workbook", "CSV"));
}

TEST_F(Input, LooksPastTheCompressionsExtension) {
  EXPECT_EQ(show(read(compress("1\n2\n", "gzip"), {}, "t.LibSVM.GZ")), "label: 1 2");
}

TEST_F(Input, ReadsAPipe) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  const std::jthread writer([&] { write_file(folder / "pipe", compress(text, "gzip")); });
  EXPECT_EQ(show(read_table(context, folder / "pipe")), cells);
}

TEST_F(Input, ReportsProgressAndStopsOnASilentPipe) {
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  int calls = 0;
  context.set_monitor([&](const Progress& progress) {
    EXPECT_EQ(progress.stage, "reading");
    if (++calls == 2) {
      context.cancel();
    }
  });
  EXPECT_THROW(read_table(context, folder / "pipe"), Cancelled);
}

TEST_F(Input, NamesWhatCannotBeOpened) {
  EXPECT_THAT([&] { read_table(context, folder / "x.csv"); },
              throws<FileError>("x.csv", "no such"));
  EXPECT_THAT([&] { read_table(context, folder); }, throws<FileError>("folder"));
}

TEST_F(Input, ReadsPublishedTables) {
  if (testing::data_file("").empty()) {
    GTEST_SKIP() << "CUPOLA_TEST_DATA is not set";
  }
  Table colon = read_table(context, testing::data_file("learn/select/colon.csv.gz"));
  EXPECT_EQ(colon.rows(), 62);
  EXPECT_EQ(colon.columns(), 2001);
  EXPECT_THAT(show(colon.take(colon.find("class"))), ::testing::StartsWith("class: -1 1 "));
  const Table words = read_table(context, testing::data_file("learn/select/relathe.libsvm.gz"));
  EXPECT_EQ(words.rows(), 1427);
  EXPECT_EQ(words.name(words.columns() - 1), "4322");
}

}  // namespace
}  // namespace cupola::io
