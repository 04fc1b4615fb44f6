#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cmath>

#include "cupola/io/records.hpp"
#include "scratch.hpp"

namespace cupola::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using ::testing::HasSubstr;
using Output = Scratch;

Record example_record() {
  Array<std::int32_t, 2> matrix(Extent{2, 2});
  std::ranges::copy(std::array{1, 2, 3, 4}, matrix.write().data);
  return {{"z", "", 0.1, {}},
          {"gap", "", std::nan(""), {}},
          {"on", "", true, {}},
          {"count", "", Index{-3}, {}},
          {"names", "", std::vector<std::string>{"é\"", "\xff"}, {}},
          {"none", "", AnyArray(Array<double>()), {}},
          {"matrix", "", AnyArray(matrix), {}}};
}

TEST_F(Output, LeavesNothingUnlessCommitted) {
  const fs::path path = save("old");
  {
    OutputFile file(path);
    file.write("new");
    EXPECT_EQ(file.temporary_path().extension(), ".csv");
  }
  EXPECT_EQ(load(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Output, KeepsLinksAndPermissions) {
  const fs::path path = save("old");
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  fs::create_symlink("t.csv", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(load(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), private_file);
}

TEST_F(Output, SparesAFileThatAppearsMeanwhile) {
  OutputFile file(folder / "t.csv", Overwrite::no);
  const fs::path path = save("theirs");
  EXPECT_THAT([&] { file.commit(); }, throws<FileError>("t.csv", "exists"));
  EXPECT_THROW(write_file(path, "ours", Overwrite::no), FileError);
  EXPECT_EQ(load(path), "theirs");
}

TEST_F(Output, ContinuesAnOpenDescriptor) {
  const int descriptor = open(save("one ").c_str(), O_WRONLY | O_APPEND);
  write_file(fmt::format("/dev/fd/{}", descriptor), "two");
  close(descriptor);
  EXPECT_EQ(load(folder / "t.csv"), "one two");
}

TEST_F(Output, ExplainsFailures) {
  EXPECT_THAT([&] { write_file(folder / "no" / "a", ""); }, throws<FileError>("folder does not"));
  EXPECT_THAT([&] { write_file(folder, ""); }, throws<FileError>("is a folder"));
  if (fs::is_character_file("/dev/full")) {
    EXPECT_THAT([] { write_npz("/dev/full", "", {}); }, throws<FileError>("disk is full"));
  }
}

TEST_F(Output, NpzIsReproducible) {
  write_npz(folder / "a.npz", "Title", example_record());
  write_npz(folder / "b.npz", "Title", example_record());
  const std::string bytes = load(folder / "a.npz");
  EXPECT_EQ(bytes, load(folder / "b.npz"));
  EXPECT_EQ(bytes.substr(10, 4), "\0\0\x21\0"s);  // The first member's time: 1 January 1980.
  EXPECT_THAT(bytes, HasSubstr("cupola_format.npy"));
  EXPECT_THAT(bytes, HasSubstr("'|S5', 'fortran_order': False, 'shape': ()"));
  EXPECT_THAT(bytes, HasSubstr("\né\"\xff\0\0"s));
}

TEST(Json, KeepsOrderAndIsAlwaysValid) {
  EXPECT_EQ(to_json(example_record()),
            R"({"z":0.1,"gap":null,"on":true,"count":-3,"names":["é\"","�"],"none":[],)"
            R"("matrix":[[1,2],[3,4]]})");
}

TEST(TsvCell, IsSafeInTerminalsAndSpreadsheets) {
  for (const char* plain : {"", "gène 1", "-1", "+2.5e-3", "-", "a=b"}) {
    EXPECT_EQ(tsv_cell(plain), plain);
  }
  EXPECT_EQ(tsv_cell("a\tb\"\n"), "\"a\tb\"\"\n\"");
  EXPECT_EQ(tsv_cell("\x1b[2J\u009b"), "\\x1b[2J\\x9b");
  for (const std::string formula : {"=1+1", "-1+A1", " @SUM(A1)", "+x", "-inf"}) {
    EXPECT_EQ(tsv_cell(formula), '\'' + formula);
  }
}

}  // namespace
}  // namespace cupola::io
