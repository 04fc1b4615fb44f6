#include "cupola/io/npy.hpp"

#include <fmt/format.h>

#include "scratch.hpp"

namespace cupola::io {
namespace {

using namespace std::string_literals;
using Npy = Scratch;

std::string npy(const char* type, const char* shape, const std::string& elements,
                bool fortran = false, char version = 1) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}}}\n",
                                         type, fortran ? "True" : "False", shape);
  std::string file = "\x93NUMPY";
  file += {version, 0, static_cast<char>(header.size()), 0};
  file.append(version == 1 ? 0 : 2, '\0');
  return file + header + elements;
}

TEST_F(Npy, WritesWhatNumpyWrites) {
  const std::vector<std::int16_t> values{1, 2, 3, 4, 5, 6};
  const Tensor transposed = View<const std::int16_t, 2>(values.data(), {3, 2}, {1, 3});
  write_npy(folder / "a.npy", transposed);
  EXPECT_EQ(load(folder / "a.npy"),
            "\x93NUMPY\1\0\x76\0{'descr': '<i2', 'fortran_order': False, 'shape': (3, 2), }"s +
                std::string(58, ' ') + "\n\1\0\4\0\2\0\5\0\3\0\6\0"s);
  EXPECT_EQ(show(read_npy(context, folder / "a.npy")), "0: 1 2 3 | 1: 4 5 6");
}

TEST_F(Npy, ReadsEveryVersionAndOrder) {
  EXPECT_EQ(show(read(npy("'|u1'", "(2, 2)", "\1\2\3\4", true, 2), {}, "t")), "0: 1 2 | 1: 3 4");
  EXPECT_EQ(show(read(npy("'>i2'", "(2L,)", "\1\2\xff\xfe", false, 3), {}, "t")), "0: 258 -2");
  EXPECT_EQ(show(read(compress(npy("'<i2'", "(1,)", "\1\2"), "xz"), {}, "t")), "0: 513");
  const Tensor complex = read_npy(context, save(npy("'>c8'", "(1,)", "\x3f\x80\0\0\xc0\0\0\0"s)));
  EXPECT_EQ(complex.view<std::complex<float>>()[0], std::complex<float>(1, -2));
  EXPECT_EQ(read_npy(context, save(npy("'>f8'", "(0, 5)", ""), "empty")).size(), 0);
}

TEST_F(Npy, RefusesWhatItCannotHold) {
  const auto array = [&](const char* type, const char* shape) {
    return reading(npy(type, shape, "12345678"), {}, "t.npy");
  };
  EXPECT_THAT(array("'|O'", "(1,)"), throws<InvalidInput>("t.npy", "objects"));
  EXPECT_THAT(array("'<U2'", "(1,)"), throws<InvalidInput>("strings"));
  EXPECT_THAT(array("[('a', '<f8')]", "(1,)"), throws<InvalidInput>("structured"));
  EXPECT_THAT(array("'<f8'", "(2,)"), throws<InvalidInput>("only 8 bytes"));
  EXPECT_THAT(array("'<f8'", "(4294967296, 4294967296)"), throws<InvalidInput>("only 8 bytes"));
  EXPECT_THAT(array("'<f8'", "(-1,)"), throws<InvalidInput>("damaged"));
  EXPECT_THAT(array("'|u1'", "(2, 2, 2)"), throws<InvalidInput>("t.npy", "(2, 2, 2)"));
  const std::string whole = npy("'<f8'", "(1,)", "12345678");
  for (std::size_t kept = 0; kept < whole.size(); ++kept) {
    EXPECT_THROW(read_npy(context, save(whole.substr(0, kept))), InvalidInput);
  }
}

}  // namespace
}  // namespace cupola::io
