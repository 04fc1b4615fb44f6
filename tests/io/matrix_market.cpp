#include "scratch.hpp"

namespace cupola::io {
namespace {

using MatrixMarket = Scratch;

std::string file(const std::string& kind, const std::string& rest) {
  return "%%MatrixMarket matrix " + kind + "\n% A comment\n\n" + rest;
}

TEST_F(MatrixMarket, ReadsCoordinates) {
  EXPECT_EQ(show(read(file("coordinate real general", "2 2 3\n2 1 .5\n1 2 3\r\n2 1 1\n"), {}, "t")),
            "0: _ 1.5 | 1: 3 _");
  EXPECT_EQ(show(read(file("Coordinate Pattern Symmetric", "2 2 2\n1 1\n2 1"), {}, "t.mtx")),
            "0: 1 1 | 1: 1 _");
  EXPECT_EQ(show(read(file("coordinate integer general", "2 1 0\n"), {}, "t.mtx")), "0: _ _");
}

TEST_F(MatrixMarket, ReadsArrays) {
  EXPECT_EQ(show(read(file("array real general", "2 2\n1\n2\n3\n4\n"), {}, "t.mtx")),
            "0: 1 2 | 1: 3 4");
  EXPECT_EQ(show(read(file("array real symmetric", "2 2\n1\n2\n3\n"), {}, "t.mtx")),
            "0: 1 2 | 1: 2 3");
  EXPECT_EQ(show(read(file("array real skew-symmetric", "2 2\n5\n"), {}, "t.mtx")),
            "0: 0 5 | 1: -5 0");
}

TEST_F(MatrixMarket, RefusesFaults) {
  const auto of = [&](const std::string& kind, const std::string& rest) {
    return reading(file(kind, rest), {}, "t.mtx");
  };
  const std::string real = "coordinate real general";
  EXPECT_THAT(of("coordinate complex general", ""), throws<InvalidInput>("complex", "real"));
  EXPECT_THAT(of(real, ""), throws<InvalidInput>("t.mtx"));
  EXPECT_THAT(of(real, "2 2 1\n3 1 1\n"), throws<InvalidInput>("5", "a row", "1 to 2"));
  EXPECT_THAT(of(real, "2 2 1\n1 1 x\n"), throws<InvalidInput>("not a number"));
  EXPECT_THAT(of(real, "2 2 1\n1 1 1 1\n"), throws<InvalidInput>("too many"));
  EXPECT_THAT(of(real, "2 2 99999999999\n1 1 1\n"), throws<InvalidInput>("promises", "has 1"));
  EXPECT_THAT(of("array real general", "2000000000 60000000\n1\n"),
              throws<InvalidInput>("promises"));
  EXPECT_THAT(of("array real symmetric", "2 3\n1\n"), throws<InvalidInput>("square"));
}

}  // namespace
}  // namespace cupola::io
