#include "scratch.hpp"

namespace cupola::io {
namespace {

using Libsvm = Scratch;
using Arff = Scratch;

constexpr const char* declarations = R"(% A comment
@RELATION test
@attribute a NUMERIC
@Attribute 'b c' {x, 'y, z', NA}  % it's nominal
@attribute s string
@data
)";

TEST_F(Libsvm, NamesColumnsByTheFilesOwnNumbers) {
  EXPECT_EQ(show(read("+1 qid:3 3:2 1:0.5 # note\n\n-1\n# all\n2 2:1e2\r\n", {}, "t.txt")),
            "label: 1 -1 2 | 1: 0.5 _ _ | 2: _ _ 100 | 3: 2 _ _");
  EXPECT_EQ(show(read("0.5 1:7\n1 0:3\n", {}, "t.SVM")), "label: 0.5 1 | 0: _ 3 | 1: 7 _");
}

TEST_F(Libsvm, IsAlreadyByColumns) {
  const Table table = read("1 1:7 2:1\n", {}, "t");
  const auto& matrix = std::get<SparseMatrix>(table.parts().at(1).cells);
  EXPECT_EQ(by_columns(matrix).values.data, matrix.values.data);
}

TEST_F(Libsvm, RefusesFaults) {
  const auto second_row = [&](const std::string& row) {
    return reading("1 1:1\n" + row, {}, "t.svm");
  };
  EXPECT_THAT(second_row("1 4:1 2:1 4:2"), throws<InvalidInput>("line 2", "index 4", "twice"));
  EXPECT_THAT(second_row("1,2 4:1"), throws<InvalidInput>("line 2", "several labels"));
  EXPECT_THAT(second_row("1 67108864:1"), throws<InvalidInput>("line 2", "limit"));
  EXPECT_THAT(second_row("1 99999999999999999999999:1"), throws<InvalidInput>("limit"));
  EXPECT_THAT(second_row("1 -4:1"), throws<InvalidInput>("'-4:1'"));
  EXPECT_THAT(second_row("1 4:"), throws<InvalidInput>("'4:'"));
  EXPECT_THAT(second_row("4:1"), throws<InvalidInput>("not a label"));
}

TEST_F(Arff, ReadsDenseRows) {
  const Table table =
      read(std::string(declarations) + "1.5, 'y, z', 'it\\'s 5%' % c\n?,NA,7\n2,?,?\n", {}, "t");
  EXPECT_EQ(show(table), "a: 1.5 nan 2 | b c: [y, z] [NA] [] | s: [it's 5%] [7] []");
  EXPECT_THAT(table.parts()[1].categories, ::testing::ElementsAre("x", "y, z", "NA"));
}

TEST_F(Arff, KeepsSparseRowsSparse) {
  EXPECT_EQ(
      show(read(std::string(declarations) + "{0 3, 2 'a, b'}\n{}\n{2 q,1 'y, z',0 ?}\n", {}, "t")),
      "a: 3 _ nan | b c: _ _ [y, z] | s: [a, b] _ [q]");
}

TEST_F(Arff, RefusesFaults) {
  const auto data = [&](const std::string& rows) {
    return reading(declarations + rows, {}, "t.arff");
  };
  EXPECT_THAT(data("1,x,s\n1,w,s\n"), throws<InvalidInput>("line 8", "'w'", "'b c'"));
  EXPECT_THAT(data("one,x,s\n"), throws<InvalidInput>("line 7", "'one'", "number"));
  EXPECT_THAT(data("1,x\n"), throws<InvalidInput>("line 7", "2 of 3"));
  EXPECT_THAT(data("{3 1}\n"), throws<InvalidInput>("line 7", "0 to 2"));
  EXPECT_THAT(data("{1 w}\n"), throws<InvalidInput>("line 7", "'w'"));
  EXPECT_THAT(data("{0 1}, {2}\n"), throws<InvalidInput>("line 7"));
  EXPECT_THAT(reading("@attribute a relational\n", {}, "t"), throws<InvalidInput>("'relational'"));
  EXPECT_THAT(reading("@attribute a real\n", {}, "t"), throws<InvalidInput>("@data"));
}

}  // namespace
}  // namespace cupola::io
