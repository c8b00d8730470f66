#include "priorgraph/evaluate/label_metrics.hpp"

#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::evaluate {
namespace {

using testing::world;

template <class T>
std::span<const T> my_share(const std::vector<T>& all) {
  const Range mine = world().share(std::ssize(all));
  return std::span(all).subspan(mine.begin, mine.size());
}

TEST(LabelMetrics, MatchACaseWorkedByHand) {
  const std::vector<ScoredCell> cells{{0, 0, 0.95F, false},
                                      {0, 0, 0.95F, false},
                                      {0, 1, 0.55F, true},
                                      {1, 1, 0.55F, false},
                                      {1, 2, 0.25F, false},
                                      {ScoredCell::kNewType, 0, 0.5F, true},
                                      {ScoredCell::kUnlabelled, 1, 0.5F, false}};
  const LabelMetrics metrics = score_labels(world(), my_share(cells), 3);
  EXPECT_EQ(metrics.confusion.values, (std::vector<Index>{2, 1, 0, 0, 1, 1, 0, 0, 0}));
  EXPECT_DOUBLE_EQ(metrics.accuracy, 0.6);
  EXPECT_DOUBLE_EQ(metrics.kappa, (0.6 - 0.4) / (1 - 0.4));
  EXPECT_DOUBLE_EQ(metrics.macro_f1, (0.8 + 0.5) / 2);
  EXPECT_DOUBLE_EQ(metrics.weighted_f1, (3 * 0.8 + 2 * 0.5) / 5);
  EXPECT_DOUBLE_EQ(metrics.mean_type_accuracy, (2.0 / 3 + 0.5) / 2);
  EXPECT_NEAR(metrics.calibration_error, (0.1 + 0.1 + 0.25) / 5, 1e-6);
  EXPECT_DOUBLE_EQ(metrics.unknown_among_scored, 0.2);
  EXPECT_DOUBLE_EQ(metrics.unknown_among_new, 1);
  EXPECT_EQ(metrics.unlabelled_cells, 1);
}

TEST(LabelMetrics, AreUndefinedWithNoScoredCell) {
  EXPECT_TRUE(std::isnan(score_labels(world(), {}, 2).accuracy));
}

TEST(Silhouette, MatchesACaseWorkedByHand) {
  compute::Matrix points(4, 1);
  points.values = {0, 2, 10, 99};
  const std::vector<std::int32_t> groups{0, 0, 1, -1};
  const std::vector<compute::Key> keys{1, 2, 3, 4};
  EXPECT_NEAR(silhouette(world(), testing::rows_of(points, world().share(4)), my_share(groups),
                         my_share(keys)),
              (0.8 + 0.75 + 0) / 3, 1e-6);
}

}  // namespace
}  // namespace priorgraph::evaluate
