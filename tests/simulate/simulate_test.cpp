#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include <gmock/gmock.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/simulate/file.hpp"
#include "priorgraph/simulate/likeness.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::simulate {
namespace {

using compute::SparseRows;
using testing::world;

// Bhattacharyya's coefficient: 1 for equal profiles.
double overlap(const CellType& a, const CellType& b) {
  return std::inner_product(a.profile.begin(), a.profile.end(), b.profile.begin(), 0.0, std::plus(),
                            [](double x, double y) { return std::sqrt(x * y); });
}

TEST(Atlas, MoreTypesStartWithTheSameOnes) {
  const Atlas few = invent_atlas(500, 8, 1);
  const Atlas many = invent_atlas(500, 50, 1);
  for (Index i = 0; i < 8; ++i) {
    EXPECT_EQ(few.types[i].name, many.types[i].name);
    EXPECT_EQ(few.types[i].profile, many.types[i].profile);
    EXPECT_EQ(few.types[i].programmes, many.types[i].programmes);
  }
  std::set<std::string> names;
  for (const CellType& type : many.types) names.insert(type.name);
  EXPECT_EQ(names.size(), 50);
  EXPECT_NE(invent_atlas(500, 8, 2).types[0].profile, few.types[0].profile);
}

TEST(Atlas, ASiblingIsTheClosestType) {
  const Atlas atlas = invent_atlas(2000, 23, 3);
  int siblings = 0;
  for (const CellType& type : atlas.types) {
    EXPECT_NEAR(overlap(type, type), 1, 1e-5);
    if (!type.sibling) continue;
    ++siblings;
    const double closest = overlap(type, atlas.types[*type.sibling]);
    const auto as_close = [&](const CellType& other) { return overlap(type, other) >= closest; };
    EXPECT_EQ(std::ranges::count_if(atlas.types, as_close), 2);
  }
  EXPECT_EQ(siblings, 10);
}

TEST(Atlas, PairsTheClosestRealTypesAndInventsTheRest) {
  const Atlas atlas = extend_atlas({{"A", 10, {0.7F, 0.2F, 0.1F}},
                                    {"B", 10, {0.F, 0.F, 1.F}},
                                    {"C", 10, {0.6F, 0.3F, 0.1F}},
                                    {"D", 10, {0.F, 1.F, 0.F}}},
                                   5, 0);
  EXPECT_EQ(atlas.types[0].sibling, 2);
  EXPECT_EQ(atlas.types[2].sibling, 0);
  EXPECT_FALSE(atlas.types[1].sibling);
  EXPECT_EQ(atlas.types.back().name, "A_001");
}

TEST(Experiment, AnyRunOfCellsIsValidAndTheSameAsInTheWhole) {
  for (compute::Key seed = 0; seed < 12; ++seed) {
    const auto up_to = [&](int most) -> Index {
      return 1 + compute::uniform_below(compute::mix(seed, most), most);
    };
    const Index cells = up_to(200);
    const Experiment experiment(invent_atlas(50 + up_to(300), up_to(20), seed),
                                {cells, up_to(5), 1.0 * up_to(25), 1, seed});
    const SparseRows whole = experiment.counts({0, cells});
    const Range mine{world().share(cells).begin / 2, world().share(cells).end};
    EXPECT_EQ(experiment.counts(mine), testing::rows_of(whole, mine));
    for (Index i = 0; i < cells; ++i) {
      const auto genes = whole.row_indices(i);
      EXPECT_EQ(std::ranges::adjacent_find(genes, std::greater_equal()), genes.end());
    }
    const auto is_count = [](float x) { return x >= 1 && x == std::floor(x); };
    EXPECT_TRUE(std::ranges::all_of(whole.values, is_count));
  }
}

TEST(Experiment, ReachesTheWantedNumberOfExpressedGenes) {
  for (const double expressed : {40, 400, 1000}) {
    const Experiment experiment(invent_atlas(2000, 8, 0), {.cells = 600, .expressed = expressed});
    EXPECT_NEAR(experiment.counts({0, 600}).entries() / 600.0, expressed, 0.08 * expressed);
  }
}

// Residuals are taken from each cell's depth times each gene's capture.
TEST(Experiment, CountsHaveANegativeBinomialVarianceAndAreIndependent) {
  const std::vector<float> even(400, 1.F / 400);
  const Experiment experiment({.types = {{"only", 1, even}}, .ambient = even},
                              {.cells = 1500, .batches = 1, .expressed = 300});
  const compute::Matrix counts = compute::to_dense(experiment.counts({0, 1500}));
  std::vector<double> of_cell(1500);
  std::vector<double> of_gene(400);
  for (Index i = 0; i < 1500 * 400; ++i) {
    of_cell[i / 400] += counts.values[i];
    of_gene[i % 400] += counts.values[i];
  }
  const double total = std::accumulate(of_cell.begin(), of_cell.end(), 0.0);
  double squares = 0;
  double neighbours = 0;
  double previous = 0;
  for (Index i = 0; i < 1500 * 400; ++i) {
    const double mean = of_cell[i / 400] * of_gene[i % 400] / total;
    const double residual = (counts.values[i] - mean) / std::sqrt(mean + mean * mean / 4);
    squares += residual * residual;
    neighbours += residual * std::exchange(previous, residual);
  }
  EXPECT_NEAR(squares / (1500 * 400), 1, 0.02);
  EXPECT_NEAR(neighbours / (1500 * 400), 0, 0.01);
}

TEST(GeneNames, KnownOnesComeFirstAndNoneRepeats) {
  EXPECT_THAT(name_genes({"TP53", "SIM00001", "CD4", "TP53"}, 4),
              ::testing::ElementsAre("CD4", "SIM00001", "TP53", "SIM00002"));
  EXPECT_THAT(name_genes({"A", "B", "C"}, 2),
              ::testing::AllOf(::testing::SizeIs(2), ::testing::IsSubsetOf({"A", "B", "C"})));
}

TEST(Likeness, RecoversWhatAWrittenFileWasDrawnFrom) {
  const testing::ScratchFolder folder;
  parallel::Log log;
  const Experiment experiment(invent_atlas(300, 2, 4), {.cells = 900, .expressed = 100});
  std::vector<std::string> genes = name_genes({"Cd4"}, 300);
  std::ranges::reverse(genes);
  write_experiment(world(), folder.path("a.h5ad"), experiment, {{"gene", genes}}, false, log);
  const features::Dataset dataset = features::open_dataset(world(), folder.path("a.h5ad"), {}, log);
  const SparseRows counts = experiment.counts({0, 900});
  EXPECT_EQ(dataset.source->read({0, 900}), counts);

  const Likeness likeness = measure_likeness(world(), dataset, "cell_type", log);
  EXPECT_EQ(likeness.genes[0].names, genes);
  EXPECT_DOUBLE_EQ(likeness.expressed, counts.entries() / 900.0);
  ASSERT_EQ(likeness.types.size(), 2);
  EXPECT_EQ(likeness.types[0].abundance + likeness.types[1].abundance, 900);
  for (const Index i : {0, 1}) {
    const auto& drawn = experiment.atlas().types;
    EXPECT_EQ(likeness.types[i].name, drawn[i].name);
    EXPECT_GT(overlap(likeness.types[i], drawn[i]), overlap(likeness.types[i], drawn[1 - i]));
    EXPECT_GT(overlap(likeness.types[i], drawn[i]), 0.98);
  }
}

}  // namespace
}  // namespace priorgraph::simulate
