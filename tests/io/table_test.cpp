#include "priorgraph/io/table.hpp"

#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "priorgraph/io/csv.hpp"
#include "priorgraph/io/text.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::io {
namespace {

using ::testing::HasSubstr;
using testing::refusal;
using Texts = std::vector<std::string>;

Table table_of(const std::string& text) {
  const testing::ScratchFolder folder;
  return read_table(folder.write("table.csv", text));
}

TEST(Table, ReadsTheSameValuesHoweverItWasSaved) {
  for (const char* text : {
           "cell,type,dose\na,T cell,1.5\nb,β,0.25\n",
           "\uFEFFcell;type;dose\r\na;T cell;1,5\r\nb;β;0,25\r\n",
           "cell\ttype\tdose\ra\tT cell\t1.5\rb\tβ\t2.5e-1",
           "\"cell\",\"type\",\"dose\"\n\n\"a\",\"T cell\",\"1,5\"\n,,\n b , β , .25\n\n",
           "Doses, as exported\n\ncell,type,dose\na,T cell,1.5\nb,β,0.25\n",
           "Doses;;;\n;;;\ncell;type;dose;\na;T cell;1.5;\nb;β;0.25;\n",
           "# a comment, with, commas\n# another\ncell,type,dose\na,T cell,1.5\nb,β,0.25\n",
           "sep=;\ncell;type;dose\na;T cell;1,5\nb;β;0,25\n",
           "type\tdose\na\tT cell\t1.5\nb\tβ\t0.25\n",
           "\"type\" \"dose\"\n\"a\" \"T cell\" 1.5\n\"b\" \"β\" 0.25\n",
       }) {
    SCOPED_TRACE(text);
    const Table table = table_of(text);
    ASSERT_EQ(table.header.size(), 3);
    ASSERT_EQ(table.rows.size(), 2);
    EXPECT_EQ(table.find_column({"absent", "DOSE"}), 2);
    EXPECT_EQ(table.rows[0][0] + table.rows[0][1] + table.rows[1][1], "aT cellβ");
    EXPECT_EQ(table.number(0, 2), 1.5);
    EXPECT_EQ(table.number(1, 2), 0.25);
  }
}

TEST(Table, DoesNotGuessWhatACommaMeans) {
  EXPECT_EQ(table_of("a;b\nx;1,234\ny;0,5\n").number(0, 1), 1.234);
  EXPECT_EQ(table_of("a;b\nx;1.234\ny;0,5\n").number(0, 1), 1234);
  EXPECT_EQ(table_of("a;b\nx;1,234\ny;0.5\n").number(0, 1), 1234);
  EXPECT_THAT(refusal([] { table_of("a;b\nx;7\ny;1,234\n").number(1, 1); }),
              HasSubstr("line 3, column 'b': the decimal mark of '1,234' is unclear"));
  EXPECT_TRUE(std::isnan(table_of("a,b\nx,NA\n").number(0, 1)));
}

TEST(Table, NamesWhatIsWrong) {
  EXPECT_THAT(refusal([] { table_of("\n\n"); }), HasSubstr("is empty"));
  EXPECT_THAT(refusal([] { table_of("a,b\n1,2\n3,4\n5,6,7\n"); }),
              HasSubstr("line 4 has 3 fields"));
  EXPECT_THAT(refusal([] { table_of("a,b\n1,2\n3,\"4\n"); }), HasSubstr("line 3: a quote"));
  EXPECT_THAT(refusal([] { table_of("a,b\n1,caf\xE9\n"); }), HasSubstr("not UTF-8"));
  EXPECT_THAT(refusal([] { table_of("\x1f\x8b\x08 cut short"); }), HasSubstr("gzip"));
  EXPECT_THAT(refusal([] { table_of("a,b\n1,x\n").number(0, 1); }), HasSubstr("not a number"));
}

TEST(Table, VisitsRowsOfAnyLength) {
  const testing::ScratchFolder folder;
  std::vector<Texts> rows;
  for_each_row(folder.write("sets.gmt", "a, b\t\tX\tY\t\t\r\n\r\nc\td\tZ\r\n"),
               [&](Index line, Texts& fields) {
                 fields.push_back(std::to_string(line));
                 rows.push_back(fields);
               });
  EXPECT_EQ(rows, (std::vector<Texts>{{"a, b", "", "X", "Y", "1"}, {"c", "d", "Z", "3"}}));
}

TEST(CsvWriter, GuardsFormulasAndLeavesOrdinaryNames) {
  CsvWriter writer;
  writer.add_row({"=1+1", "@SUM(A1)", "-2+3", "+cmd", "CD4+ T", "-1", "a,\"b\"", "β"});
  writer.add(0.123456789).add(NAN).add(-7).end_row();
  EXPECT_EQ(writer.text(),
            "'=1+1,'@SUM(A1),'-2+3,'+cmd,CD4+ T,-1,\"a,\"\"b\"\"\",β\n0.123457,,-7\n");
}

TEST(CsvWriter, AnyNameComesBackUnchanged) {
  const Texts pieces{"a", "=", "-", "+", "@", "'", "\"", ",", ";", "\t", "\n", " ", "1", "β", "#"};
  std::mt19937 random(1);
  CsvWriter writer;
  writer.add_row({"cell", "label"});
  Texts names;
  while (names.size() < 2000) {
    std::string name;
    for (unsigned i = 0, length = 1 + random() % 6; i < length; ++i)
      name += pieces[random() % pieces.size()];
    if (name != trimmed(name)) continue;
    writer.add(names.size()).add(name).end_row();
    names.push_back(name);
  }
  const Table table = table_of(writer.text());
  ASSERT_EQ(table.rows.size(), names.size());
  for (std::size_t i = 0; i < names.size(); ++i) EXPECT_EQ(table.rows[i][1], names[i]);
}

}  // namespace
}  // namespace priorgraph::io
