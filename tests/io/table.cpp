#include "scratch.hpp"

namespace cupola::io {
namespace {

using Tables = Scratch;

TEST_F(Tables, TakingAColumnKeepsTheOtherNames) {
  Table dense = read("5,2,3\n4,5,6\n");
  EXPECT_EQ(show(dense.take(1)), "1: 2 5");
  EXPECT_EQ(show(dense), "0: 5 4 | 2: 3 6");
  Table sparse = read("1 1:4 2:5\n0 3:6\n", {}, "t.svm");
  EXPECT_EQ(show(sparse.take(sparse.find("2"))), "2: 5 _");
  EXPECT_EQ(show(sparse), "label: 1 0 | 1: 4 _ | 3: _ 6");
}

TEST_F(Tables, FindsTheExactNameFirst) {
  const Table table = read("Age,age,Class\n5,2,3\n");
  EXPECT_EQ(table.find("age"), 1);
  EXPECT_EQ(table.find("class"), 2);
  EXPECT_THAT([&] { table.find("AGE"); }, throws<InvalidInput>("2 columns"));
  EXPECT_THAT([&] { table.find("x"); }, throws<InvalidInput>("Age, age, Class"));
}

}  // namespace
}  // namespace cupola::io
