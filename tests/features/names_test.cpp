#include <fmt/core.h>
#include <gmock/gmock.h>

#include "priorgraph/features/gene_match.hpp"
#include "priorgraph/features/labels.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::features {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::refusal;
using testing::world;
using Numbers = std::vector<std::int32_t>;
using Texts = std::vector<std::string>;

class Names : public ::testing::Test {
 protected:
  /// A file with a row of ones for each of `genes`, which may hold several fields.
  Dataset open(const Texts& genes, const std::string& titles = "gene",
               const Texts& cells = {"a", "b"}, DatasetOptions options = {}) {
    std::string text = titles;
    std::string ones;
    for (const std::string& cell : cells) {
      text += "," + cell;
      ones += ",1";
    }
    for (const std::string& gene : genes) text.append("\n").append(gene).append(ones);
    options.file.orientation = io::Orientation::genes_in_rows;
    return open_dataset(world(), write(text), options, log);
  }

  std::string write(const std::string& text) {
    return scratch.write(fmt::format("{}.csv", files++), text);
  }

  /// The name that each feature of the query gets.
  Texts matched(const Dataset& reference, const Dataset& query, const std::string& map = "") {
    const SharedGenes shared =
        match_genes(std::vector{reference, query}, read_gene_map(world(), map), log);
    Texts names;
    for (const std::int32_t gene : shared.gene_of_feature.at(query.source.get()))
      names.push_back(gene < 0 ? "" : shared.genes()[gene]);
    return names;
  }

  Texts labels(const std::vector<Dataset>& datasets, const std::string& origin) {
    const Factor factor = read_factor(world(), datasets, origin, log);
    Texts values;
    for (const std::int32_t code : world().gather_all(factor.codes))
      values.push_back(code < 0 ? "?" : factor.levels[code]);
    return values;
  }

  testing::ScratchFolder scratch;
  parallel::Log log;
  int files = 0;
};

const std::string kId = "ENSG0000000000";

TEST_F(Names, MatchInAnyCaseAndSpelling) {
  const Dataset reference = open({"CD4", "HLA-A", "Tp53", "LYZ"});
  EXPECT_EQ(matched(reference, open({"tp53", "other", "HLA.A", "cd4", "CD4"})),
            (Texts{"TP53", "", "HLA-A", "CD4", "CD4"}));
  EXPECT_EQ(matched(reference, open({"GRCh38_LYZ", "GRCh38_CD4", "ERCC-00002"})),
            (Texts{"LYZ", "CD4", ""}));
  EXPECT_EQ(matched(reference, open({"TP53 (7157)", "CD4 (920)"})), (Texts{"TP53", "CD4"}));
  EXPECT_EQ(matched(reference, open({kId + "1.7_LYZ", kId + "2.1_CD4"})), (Texts{"LYZ", "CD4"}));
}

TEST_F(Names, MatchThroughWhicheverColumnFits) {
  const Dataset both = open({kId + "1.3,CD4", kId + "2.10,LYZ", kId + "3,LYZ"}, "id,symbol");
  const Dataset ids = open({kId + "3.1", kId + "1", kId + "9"});
  EXPECT_EQ(matched(both, ids), (Texts{"LYZ", "CD4", ""}));
  EXPECT_EQ(matched(open({"LYZ", "CD4"}), both), (Texts{"CD4", "LYZ", "LYZ"}));

  io::Parts parts;
  put_gene_names(parts, "genes", match_genes({&both, 1}, {}, log).names);
  const Dataset one_id = open({kId + "3", kId + "9"});
  const SharedGenes shared =
      match_model_genes(get_gene_names(parts, "genes"), {&one_id, 1}, {}, log);
  EXPECT_EQ(shared.gene_of_model_gene, (Numbers{-1, 0}));
  EXPECT_EQ(shared.genes(), Texts{"LYZ"});
}

TEST_F(Names, MatchThroughAGeneMap) {
  const std::string orthologs =
      write("human,mouse,support\nINS,Ins1,8\nINS,Ins2,11\nTP53,Trp53,12\nCD4,Cd4,12\n");
  const Dataset human = open({"INS", "TP53", "CD4", "ACTB"});
  const Dataset mouse = open({"Ins1", "Ins2", "Trp53", "Cd4", "Actb"});
  EXPECT_EQ(matched(human, mouse, orthologs), (Texts{"INS", "INS", "TP53", "CD4", "ACTB"}));
  EXPECT_EQ(matched(mouse, human, orthologs), (Texts{"INS2", "TRP53", "CD4", "ACTB"}));

  const std::string no_header = write(kId + "1;CD4\n" + kId + "2;INS\n" + kId + "3;ACTB\n");
  const Dataset ids = open({kId + "1.2", kId + "2.2", kId + "3.2"});
  EXPECT_EQ(matched(human, ids, no_header), (Texts{"CD4", "INS", "ACTB"}));
  EXPECT_EQ(matched(ids, human, no_header), (Texts{"INS", "", "CD4", "ACTB"}));
}

TEST_F(Names, AreRefusedWhereAMatchWouldMislead) {
  const Dataset symbols = open({"CD4", "LYZ", "INS", "GCG"});
  EXPECT_THAT(refusal([&] {
                matched(symbols, open({kId + "1", kId + "2"}));
              }),
              AllOf(HasSubstr("only 0 of its 2 genes"), HasSubstr("'CD4'"), HasSubstr(kId),
                    HasSubstr("--gene-map")));
  EXPECT_THAT(refusal([&] {
                matched(symbols, open({"Cd4", "Lyz2", "Ins1"}));
              }),
              HasSubstr("another species"));
  EXPECT_THAT(refusal([&] { open({"0", "1", "2"}); }), HasSubstr("only numbers"));
  const Texts two_species{"HUMAN_CD4", "HUMAN_LYZ", "MOUSE_Cd4"};
  EXPECT_THAT(refusal([&] { open(two_species); }), HasSubstr("--genome"));
  EXPECT_EQ(open(two_species, "gene", {"a"}, {.file = {.genome = "human"}}).genes[0].names,
            (Texts{"CD4", "LYZ", ""}));
}

TEST_F(Names, OfCellsFindTheirLabelsInATable) {
  const std::vector two{open({"CD4", "LYZ"}, "gene", {"a-1", "b"}),
                        open({"CD4", "LYZ"}, "gene", {"c", "d"})};
  const Texts expected{"T", "?", "β", "?"};
  EXPECT_EQ(labels(two, write("cell,type\nc,β\nzz,X\na-1,T\nb,NA\n")), expected);
  EXPECT_EQ(labels(two, write("c\tβ\na.1\tT\n")), expected);
  EXPECT_EQ(labels(two, write("\"x\"\n\"c\",\"β\"\n\"a-1\",\"T\"\n")), expected);
  EXPECT_EQ(labels(two, write(",kind,barcode\n1,β,c\n2,T,a-1\n")), expected);
  const std::string wide = write("cell,fine,coarse\nc,β,x\na-1,T,y\n");
  EXPECT_EQ(labels(two, wide + ":fine"), expected);
  EXPECT_THAT(refusal([&] { labels(two, wide); }), HasSubstr(":COLUMN"));
  EXPECT_THAT(refusal([&] { labels(two, write("cell,type\nx,T\n")); }),
              HasSubstr("none of the cells"));
  EXPECT_THAT(refusal([&] { labels(two, "absent"); }), HasSubstr("no cell column 'absent'"));
}

TEST_F(Names, OfCellsMayRepeat) {
  const std::vector repeats{open({"CD4", "LYZ"}, "gene", {"a", "b", "a"})};
  EXPECT_EQ(labels(repeats, write("cell,type\na,T\nb,B\na,NK\n")), (Texts{"T", "B", "NK"}));
  EXPECT_THAT(refusal([&] { labels(repeats, write("cell,type\na,T\na,NK\nb,B\n")); }),
              HasSubstr("both 'T' and 'NK'"));
}

}  // namespace
}  // namespace priorgraph::features
