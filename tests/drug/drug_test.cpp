#include <algorithm>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/statistics.hpp"
#include "priorgraph/drug/query.hpp"
#include "support/numbers.hpp"
#include "support/refusal.hpp"
#include "support/support.hpp"

namespace priorgraph::drug {
namespace {

using compute::Matrix;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::random_matrix;
using testing::refusal;
using testing::world;

class DrugTest : public ::testing::Test {
 protected:
  /// `rows` follow a title row and five rows, for the samples s1 to s5, made from `pattern`.
  Responses read(const std::string& header, const std::string& pattern,
                 const std::string& rows = "", const ResponseOptions& options = {}) {
    std::string text = header + '\n';
    for (int i = 1; i <= 5; ++i) text += fmt::format(fmt::runtime(pattern), i) + '\n';
    const std::vector<std::string> samples{"s1", "s2", "s3", "s4", "s5", "TT", "NCI-H69", "906826"};
    return read_responses(io::read_table(scratch.write("responses.csv", text + rows)), samples,
                          options, log);
  }

  testing::ScratchFolder scratch;
  parallel::Log log;
};

TEST_F(DrugTest, MatchesRespelledNamesButNeverALookAlike) {
  const Responses found = read("line,d", "s{0},{0}", "T-T,6\nTT,7\nncih69,8\nX906826,9\n");
  EXPECT_THAT(found.values.values, ElementsAre(1, 2, 3, 4, 5, 7, 8, 9));
  EXPECT_THAT(found.unmatched, ElementsAre("T-T"));
  EXPECT_TRUE(std::isnan(read("line,d", "s{0},{0}", "T-T,6\nT.T,7\n").values(5, 0)));
}

TEST_F(DrugTest, ReadsTheLongTableOfGdsc) {
  const Responses found =
      read("DATASET,COSMIC_ID,CELL_LINE_NAME,DRUG_ID,DRUG_NAME,MIN_CONC,MAX_CONC,AUC,LN_IC50",
           "GDSC1,{0}00,s{0},1003,Camptothecin,0.001,0.{0},0.9,-{0}",
           "GDSC1,100,s1,1003,Camptothecin,0.001,0.1,0.9,-2\nGDSC1,100,s1,7,Rare,1,2,0.9,0\n");
  EXPECT_EQ(found.unit, Unit::kLn);
  ASSERT_EQ(found.drugs.size(), 1);
  EXPECT_EQ(found.drugs[0].id, "1003");
  EXPECT_EQ(found.drugs[0].name, "Camptothecin");
  EXPECT_EQ(found.drugs[0].top_dose, 0.5);
  EXPECT_EQ(found.values(0, 0), -1.5);
  EXPECT_THAT(log.warnings(), ElementsAre(HasSubstr("'7'")));
}

TEST_F(DrugTest, NeverGuessesAUnit) {
  EXPECT_EQ(read("line,drug,IC50 (\u00B5M)", "s{0},a,{0}").values(3, 0), 2);
  for (const char* title : {"IC50", "logIC50", "IC50_nM", "ln_ic50_nM"}) {
    EXPECT_EQ(read(std::string("line,drug,") + title, "s{0},a,{0}").unit, Unit::kNone);
    EXPECT_THAT(log.warnings().back(), HasSubstr("--response-unit"));
  }
  EXPECT_THAT(refusal([&] { read("line,drug,LN_IC50", "s{0},a,{0}", "", {Unit::kLog2}); }),
              HasSubstr("is in ln-uM"));
}

TEST_F(DrugTest, NamesTheColumnsThatItLeavesOut) {
  EXPECT_EQ(read("line,censored,d", "s{0},>10,{0}").drugs.size(), 1);
  EXPECT_THAT(log.warnings().front(), HasSubstr("'censored'"));
}

TEST_F(DrugTest, RefusesTablesThatItCouldMisread) {
  EXPECT_THAT(refusal([&] { read("line,d", "other{0},1"); }), HasSubstr("names none"));
  EXPECT_THAT(refusal([&] { read("line,d,d", "s{0},1,2"); }), HasSubstr("two columns"));
  EXPECT_THAT(refusal([&] { read("line,d", "s{0},1", "TT,>10\n"); }), HasSubstr("line 7"));
  EXPECT_THAT(refusal([&] { read("line,drug,a,b", "s{0},x,1,2"); }),
              HasSubstr("--response-column"));
}

TEST(ResponseScale, GivesTheMeanAndQuantilesOfALogNormal) {
  // Scores are 0.6 signal + 0.8 error, and responses are exp(score / 2).
  const Matrix signal = normal_scores(random_matrix(20'000, 1, 1));
  Matrix predicted(signal.rows, 1);
  compute::add_scaled(predicted, signal, 0.6F);
  Matrix responses = predicted;
  compute::add_scaled(responses, normal_scores(random_matrix(signal.rows, 1, 2)), 0.8F);
  for (float& value : responses.values) value = std::exp(value / 2);
  const ResponseScale scale = fit_response_scale(responses, normal_scores(responses), predicted);
  for (const float score : {-1.F, 0.F, 0.7F}) {
    const Estimate estimate = scale.estimate(0, score);
    EXPECT_NEAR(estimate.predicted, std::exp(score / 2 + 0.08), 0.03);
    EXPECT_NEAR(estimate.low, std::exp((score - 1.645 * 0.8) / 2), 0.03);
    EXPECT_NEAR(estimate.high, std::exp((score + 1.645 * 0.8) / 2), 0.08);
  }
}

std::string as_table(const Matrix& values, const char* column_prefix) {
  std::string text = "line";
  for (Index j = 0; j < values.columns; ++j) text += fmt::format(",{}{}", column_prefix, j);
  for (Index i = 0; i < values.rows; ++i) {
    text += fmt::format("\ns{}", i);
    for (const float value : values.row(i)) text += fmt::format(",{}", value);
  }
  return text;
}

TEST_F(DrugTest, ASavedModelPredictsOnAnyRanksAsItDidInMemory) {
  const Matrix activity = random_matrix(61, 3, 1);
  const Matrix expression = blend(testing::naive_product(activity, random_matrix(3, 80, 2)),
                                  random_matrix(61, 80, 3), 0.3F);
  const Panel panel = load_panel({.expression = scratch.write("x.csv", as_table(expression, "ZNF")),
                                  .response = scratch.write("y.csv", as_table(activity, "drug"))},
                                 log);
  ASSERT_TRUE(panel.centred);
  const auto device = compute::open_own_device(world(), compute::DeviceChoice::kCpu);
  const TrainedModel trained = train(*device, panel, {}, {}, log);
  const Matrix expected =
      predict_scores(*device, trained.model, standardise(trained.model.scaling, panel.profiles))
          .combined;
  EXPECT_GT(compute::pearson(expected.values, activity.values), 0.9);

  io::Parts parts = to_parts(trained);
  const Matrix found = score_query(world(), *device, from_parts(parts), panel.dataset, {},
                                   std::vector<Index>{0, 1, 2}, log);
  EXPECT_TRUE(testing::near(found, world().is_root() ? expected : Matrix(0, 3)));
  parts.put("scaling/chosen", std::vector<Index>{80});
  EXPECT_THAT(refusal([&] { from_parts(parts); }), HasSubstr("inconsistent"));
  EXPECT_THAT(refusal([] { from_parts(io::Parts("graph")); }), HasSubstr("drug train"));
}

}  // namespace
}  // namespace priorgraph::drug
