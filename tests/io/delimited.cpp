#include <fmt/format.h>

#include "cupola/core/random.hpp"
#include "scratch.hpp"

namespace cupola::io {
namespace {

using Delimited = Scratch;

DType type_of(const Table& table, std::size_t part = 0) {
  return std::get<Tensor>(table.parts().at(part).cells).type;
}

std::string numbered_rows(int count, const char* pattern) {
  std::string rows;
  for (int row = 0; row < count; ++row) {
    rows += fmt::format(fmt::runtime(pattern), row);
  }
  return rows;
}

TEST_F(Delimited, ReadsOneTableHoweverItWasSaved) {
  for (const char* text : {
           "a,b,c\n1,2.5,x\n-3,4,y\n",
           "a,b,c\r\n1,2.5,x\r\n-3,4,y",
           "a,b,c\r1,2.5,x\r-3,4,y\r",
           "\xef\xbb\xbf\"a\",\"b\",\"c\"\n\"1\",\"2.5\",\"x\"\n\"-3\",\"4\",\"y\"\n",
           "a;b;c\n1;2,5;x\n-3;4;y\n",
           "sep=;\na;b;c\n1;2.5;x\n-3;4;y\n",
           "a\tb\tc\n1\t2,5\tx\n-3\t4\ty\n",
           "a|b|c\n1|2.5|x\n-3|4|y\n",
           "  a   b c\n  1\t2.5 x\n -3   4 y  \n",
           "a b c\n1 2,5 x\n-3 4,0 y\n",
           "a,b,c\n1,\"2,5\",x\n-3,4,y\n",
           "a , b , c\n +1 , 2.5 , x \n \u22123 , 4.0 , \"y\" \n",
           "Results\n\na,b,c\n1,2.5,x\n-3,4,y\n",
           "Results,,\nYear,2024,\n,,\na,b,c\n1,2.5,x\n,,\n\n-3,4,y\n,,\n",
           "Results, final\na;b;c\n1;2,5;x\n-3;4,0;y\n",
           "# it's \"raw, too\na,b,c\n1,2.5,x\n#note\n-3,4,y\n",
           "# a,b,c\n1,2.5,x\n-3,4,y\n",
           "a,b,c,,\n1,2.5,x,,\n-3,4,y\n",
           "a,b,c\n1,2.5,x,\n-3,4,y,\n",
           "a,b,c\n-,-,\n1,2.5,x\n-3,4,y\n",
           ",a,b,c\n0,1,2.5,x\n1,-3,4,y\n",
           ",,a,b,c\n,,1,2.5,x\n,,-3,4,y\n",
           "\"a\" \"b\" \"c\"\n\"1\" 1 2.5 \"x\"\n\"2\" -3 4 \"y\"\n",
       }) {
    EXPECT_EQ(show(read(text)), "a: 1 -3 | b: 2.5 4 | c: [x] [y]") << text;
  }
}

TEST_F(Delimited, FindsWhetherThereIsAHeader) {
  EXPECT_EQ(show(read("1,x\n3,y\n")), "0: 1 3 | 1: [x] [y]");
  EXPECT_EQ(show(read("NA,2,\n3,4,\n")), "0: nan 3 | 1: 2 4");
  EXPECT_EQ(show(read("p,q\nx,y\nx,z\n")), "p: [x] [x] | q: [y] [z]");
  EXPECT_EQ(show(read("x,y\nx,y\nx,z\n")), "0: [x] [x] [x] | 1: [y] [y] [z]");
  EXPECT_EQ(show(read("y,400,410,420\n1,5,3,4\n")), "y: 1 | 400: 5 | 410: 3 | 420: 4");
  EXPECT_EQ(show(read(",0,1\n0,7,5\n1,6,9\n")), "0: 7 6 | 1: 5 9");
  EXPECT_EQ(show(read("city\nNew York\nSan Jose\n")), "city: [New York] [San Jose]");
  EXPECT_THAT(reading("0,1,2\n7,5,6\n"), throws<InvalidInput>("line 1", "set header"));
  EXPECT_THAT(reading("oops,5,2\n7,5,6\n"), throws<InvalidInput>("line 1", "set header"));
}

TEST_F(Delimited, ObeysItsOptions) {
  EXPECT_EQ(show(read("0,1,2\n7,5,6\n", {.header = Header::yes})), "0: 7 | 1: 5 | 2: 6");
  EXPECT_EQ(show(read("a,b\nx,y\n", {.header = Header::no})), "0: [a] [x] | 1: [b] [y]");
  EXPECT_EQ(show(read("u,v\na,b\n1,2\n", {.skip_rows = 1})), "a: 1 | b: 2");
  EXPECT_EQ(show(read("a\n1,5\n2,5\n", {.separator = ";"})), "a: 1.5 2.5");
  EXPECT_EQ(show(read("a\n07\n7\n", {.text_columns = {"a"}})), "a: [07] [7]");
  EXPECT_THAT(reading("a\n1\n", {.text_columns = {"b"}}), throws<InvalidInput>("'b'"));
  EXPECT_THAT(reading("a\n1\n", {.separator = "ab"}), throws<InvalidInput>("separator", "'ab'"));
  EXPECT_THAT(reading("a\n1\n", {.skip_rows = -1}), throws<InvalidInput>("skip_rows", "-1"));
}

TEST_F(Delimited, ReadsQuotesAndMarkers) {
  EXPECT_EQ(show(read("a,b\n\"x,\"\"y\"\"\nz\",1\n5\" disc,2\n\"Tiny\" Tim,3\n")),
            "a: [x,\"y\"\nz] [5\" disc] [\"Tiny\" Tim] | b: 1 2 3");
  EXPECT_EQ(show(read("a,b,c\n#N/A,nULL,TRUE\n?,None,false\n-,,True\n2,x,FALSE\n")),
            "a: nan nan nan 2 | b: [] [None] [] [x] | c: 1 0 1 0");
  EXPECT_EQ(show(read("a,b\n#f00,1\n#0f0,-inf\n")), "a: [#f00] [#0f0] | b: 1 -inf");
  EXPECT_EQ(show(read("a\n1\n\"\"\n2\n")), "a: 1 nan 2");
}

TEST_F(Delimited, ReadsFormattedNumbers) {
  EXPECT_EQ(show(read("a,b,c\n\"1,234.5\",12.3%,$5\n\"12,000\",50%,($7.25)\n")),
            "a: 1234.5 12000 | b: 0.123 0.5 | c: 5 -7.25");
  EXPECT_EQ(show(read("a;b\n1.234;2,5 €\n1\u00a0000;-3 €\n")), "a: 1234 1000 | b: 2.5 -3");
  EXPECT_THAT(reading("a;b\n1;1,234\n"),
              throws<InvalidInput>("line 2", "'1,234'", "'b'", "decimal"));
  EXPECT_EQ(show(read("a;b\n1;1,234\n", {.decimal = DecimalMark::point})), "a: 1 | b: 1234");
  EXPECT_EQ(show(read("a;b\n1;1,234\n", {.decimal = DecimalMark::comma})), "a: 1 | b: 1.234");
}

TEST_F(Delimited, StoresTheNarrowestExactType) {
  const std::pair<const char*, DType> cases[] = {
      {"0 255", dtype_of<std::uint8_t>},
      {"-128 127", dtype_of<std::int8_t>},
      {"0 65535", dtype_of<std::uint16_t>},
      {"-1 128", dtype_of<std::int16_t>},
      {"-9999999 2147483647", dtype_of<std::int32_t>},
      {"-9223372036854775808 9007199254740993", dtype_of<std::int64_t>},
      {"1 18446744073709551615", dtype_of<std::uint64_t>},
      {"nan 0.5", dtype_of<float>},
      {"nan 16777217", dtype_of<double>},
      {"0.1 1e+300", dtype_of<double>}};
  for (const auto& [values, type] : cases) {
    std::string rows = values;
    std::ranges::replace(rows, ' ', '\n');
    for (const char* tail : {"", "\n# The fast path needs some bytes to follow.\n"}) {
      const Table table = read(fmt::format("a\n{}{}", rows, tail));
      EXPECT_EQ(show(table), fmt::format("a: {}", values));
      EXPECT_EQ(type_of(table), type) << values;
    }
  }
  EXPECT_EQ(show(read("a\n9007199254740993\nNA\n")), "a: [9007199254740993] []");
}

TEST_F(Delimited, WidensAColumnForItsLastRow) {
  const Table table =
      read(fmt::format("a,b,c,\n{}-300,0.1,2,x\n", numbered_rows(200000, "1,2,3,\n")));
  EXPECT_THAT(show(table), ::testing::ContainsRegex("1 -300 . b: .* 2 0.1 . c: .* 3 2 . 3: .*x.$"));
  EXPECT_EQ(type_of(table, 0), dtype_of<std::int16_t>);
  EXPECT_EQ(type_of(table, 2), dtype_of<std::uint8_t>);
}

TEST_F(Delimited, NeverTurnsNumbersIntoCategoriesSilently) {
  EXPECT_THAT(reading(fmt::format("a,b\n{}1,oops\n", numbered_rows(100000, "1,{}\n"))),
              throws<InvalidInput>("t.csv, line 100002", "'b'", "'oops'", "text_columns"));
  EXPECT_THAT(reading(fmt::format("a,b\n{}", numbered_rows(100, "1,{}.5 kg\n"))),
              throws<InvalidInput>("line 2", "'0.5 kg'"));
  EXPECT_THAT(reading("a;b\n1.5;1\n2.5;2\n3,5;3\n"),
              throws<InvalidInput>("line 4", "decimal mark"));
  EXPECT_EQ(show(read("doors\n2\n5more\n4\n5more\n3\n")), "doors: [2] [5more] [4] [5more] [3]");
}

TEST_F(Delimited, RefusesWhatIsNotATable) {
  EXPECT_THAT(reading("a,b,c\n1,2,3\n4,5\n6,7,8\n"),
              throws<InvalidInput>("line 3", "2 of 3", "'c'"));
  EXPECT_THAT(reading("a,b\r1,2\r4,5,9\r6,7\r"), throws<InvalidInput>("line 3", "'9'"));
  EXPECT_THAT(reading("a,b\n1,2,3\n4,5,6\n"), throws<InvalidInput>("line 2", "more than 2"));
  EXPECT_THAT(reading("a\n1,5\n2,5\n"), throws<InvalidInput>("line 2", "separator"));
  EXPECT_THAT(reading("a,b\n1,x\n2,\"y\n3,z\n"), throws<InvalidInput>("line 3", "not closed"));
  EXPECT_THAT(reading("a,b\nx,1\ny,2\nTotal,3\n"), throws<InvalidInput>("line 4", "totals"));
  EXPECT_THAT(reading("a,b\n"), throws<InvalidInput>("no rows"));
  EXPECT_THAT(reading(""), throws<InvalidInput>("no rows"));
  EXPECT_THAT(reading({"a\0,\0b\0", 6}), throws<InvalidInput>("UTF-16", "UTF-8"));
}

TEST_F(Delimited, ChunksMayStartWithinQuotesOnAnyNumberOfThreads) {
  const Random random(1);
  std::string text = "a,b\n";
  std::string numbers = "a:";
  std::string labels = " | b:";
  for (int row = 0; row < 60000; ++row) {
    const Index number = static_cast<Index>(random.below(row, 1 << (row % 30))) - 50;
    const std::string label = fmt::format("x\n1,2\n3,4\n5,y{}", random.below(row, 5000));
    text += fmt::format("{},\"{}\"\n", number, label);
    numbers += fmt::format(" {}", number);
    labels += fmt::format(" [{}]", label);
  }
  Context serial({.device = "cpu", .threads = 1});
  const Table one = read_table(serial, save(text));
  const Table many = read(text);
  EXPECT_TRUE(show(one) == numbers + labels);
  EXPECT_TRUE(show(many) == numbers + labels);
  EXPECT_EQ(one.parts()[1].categories, many.parts()[1].categories);
  EXPECT_EQ(std::get<Tensor>(many.parts()[1].cells).strides[0], 1);
}

TEST_F(Delimited, KeepsAWideTableInOnePart) {
  const std::string row = numbered_rows(50000, "1,-2,");
  const Table table = read(fmt::format("{0}\n{0}\n{0}\n", row));
  EXPECT_EQ(table.columns(), 100000);
  ASSERT_EQ(table.parts().size(), 1);
  EXPECT_EQ(type_of(table), dtype_of<std::int8_t>);
}

}  // namespace
}  // namespace cupola::io
