#include "priorgraph/markers/markers.hpp"

#include <algorithm>

#include "priorgraph/markers/tables.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"
#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::markers {
namespace {

using compute::Matrix;
using testing::world;

constexpr Index kPlanted = 6;

// Simulated: gene g is high in type g / kPlanted if there is one, and otherwise alike in all.
features::TypeStatistics planted(Index types, Index genes, compute::Key seed) {
  features::TypeStatistics statistics{.expressing = {types, genes}, .mean = {types, genes}};
  const Matrix noise = testing::random_matrix(types + 1, genes, seed);
  for (Index type = 0; type < types; ++type) {
    statistics.cells.push_back(20 + 10 * type);
    for (Index gene = 0; gene < genes; ++gene) {
      float level = gene / kPlanted == type ? 2.5F : 0.05F;
      if (gene >= types * kPlanted) level = 2 + 1.5F * noise(types, gene);
      statistics.mean(type, gene) = level * (1 + 0.15F * noise(type, gene));
      statistics.expressing(type, gene) = -std::expm1(-statistics.mean(type, gene));
    }
  }
  return statistics;
}

double naive_loss(const Matrix& counts, const Embedding& embedding,
                  const SkipGramOptions& options) {
  std::vector<double> of_node(counts.rows);
  std::vector<double> of_context(counts.columns);
  for (Index i = 0; i < counts.rows * counts.columns; ++i) {
    of_node[i / counts.columns] += counts.values[i];
    of_context[i % counts.columns] += counts.values[i];
  }
  double all_counts = 0;
  for (const double count : of_node) all_counts += count;
  double all_contexts = 0;
  for (const double count : of_context) all_contexts += std::pow(count, 0.75);
  double loss = 0;
  for (Index i = 0; i < counts.rows; ++i) {
    for (Index j = 0; j < counts.columns; ++j) {
      const double drawn =
          options.negatives * of_node[i] * std::pow(of_context[j], 0.75) / all_contexts;
      double product = std::log(of_node[i] * of_context[j] / all_counts / drawn);
      for (Index k = 0; k < embedding.nodes.columns; ++k) {
        product += 1.0 * embedding.nodes(i, k) * embedding.contexts(j, k);
      }
      loss += counts(i, j) * std::log1p(std::exp(-product)) + drawn * std::log1p(std::exp(product));
    }
  }
  const double decay = decay_weight(counts, options.decay);
  for (const Matrix* side : {&embedding.nodes, &embedding.contexts}) {
    for (const double value : side->values) loss += decay * value * value / 2;
  }
  return loss;
}

TEST(SkipGram, ReachesAMinimumOfTheLoss) {
  const Matrix counts =
      count_contexts(world(), make_type_gene_graph(planted(4, 40, 1), 0.3F, 0), {}, 1);
  for (const int dimensions : {2, 128}) {
    SkipGramOptions options{.dimensions = dimensions};
    const double by_default = naive_loss(counts, fit_skip_gram(counts, options), options);
    options.steps = 1000;
    Embedding embedding = fit_skip_gram(counts, options);
    EXPECT_EQ(embedding.nodes.columns, std::min(dimensions, 4));
    const double least = naive_loss(counts, embedding, options);
    EXPECT_LT(by_default, 1.005 * least);
    for (Matrix* side : {&embedding.nodes, &embedding.contexts}) {
      for (float& value : side->values) {
        for (const float nudge : {-0.02F, 0.02F}) {
          value += nudge;
          EXPECT_GT(naive_loss(counts, embedding, options), least);
          value -= nudge;
        }
      }
    }
  }
}

TEST(FindMarkers, FindsPlantedGenesAmongFewOrManyTypes) {
  for (const Index types : {2, 7, 40, 150}) {
    const Markers markers = find_markers(world(), planted(types, types * kPlanted + 200, types),
                                         {.genes_per_type = kPlanted}, types);
    Index strays = 0;
    for (Index type = 0; type < types; ++type) {
      ASSERT_EQ(markers[type].size(), kPlanted);
      EXPECT_TRUE(std::ranges::is_sorted(markers[type], {}, &Marker::distance));
      for (const Marker& marker : markers[type]) strays += marker.gene / kPlanted != type ? 1 : 0;
    }
    // 150 types have to share dimensions.
    EXPECT_LE(strays, types < 150 ? 0 : types * kPlanted / 50) << types << " types";
  }
}

TEST(FindMarkers, DependsOnTheSeedButNotOnRanksOrThreads) {
  const features::TypeStatistics statistics = planted(9, 1500, 2);
  const int threads = parallel::thread_count();
  parallel::set_thread_count(1);
  const Markers alone = find_markers(parallel::Comm::self(), statistics, {}, 5);
  parallel::set_thread_count(3);
  EXPECT_EQ(find_markers(world(), statistics, {}, 5), alone);
  parallel::set_thread_count(threads);
  EXPECT_NE(find_markers(world(), statistics, {}, 6), alone);
}

TEST(FindMarkers, ComparesWithAllOtherCellsAndListsNoLowerGene) {
  features::TypeStatistics statistics{{10, 10, 30, 0}, {4, 2}, {4, 2}};
  statistics.expressing.values = {1, 0.5F, 0.5F, 1, 0.1F, 0.8F, 0, 0};
  statistics.mean.values = {3, 1, 1, 3, 0.2F, 2.5F, 0, 0};
  const Markers markers = find_markers(world(), statistics, {}, 0);
  ASSERT_EQ(markers[0].size(), 1);
  EXPECT_EQ(markers[0][0].gene, 0);
  EXPECT_FLOAT_EQ(markers[0][0].expressing, 1);
  EXPECT_FLOAT_EQ(markers[0][0].expressing_elsewhere, 0.2F);
  EXPECT_NEAR(markers[0][0].log2_fold_change,
              std::log2((std::expm1(3) + 0.01) / (std::expm1(0.4) + 0.01)), 1e-5);
  EXPECT_TRUE(markers[3].empty());
  EXPECT_EQ(marker_genes(markers), (std::vector{0, 1}));
  EXPECT_EQ(find_markers(world(), {{5, 5}, {2, 3}, {2, 3}}, {}, 0), Markers(2));
}

const Markers kExample{{{2, 0.5F, 1, 0.25F, 3}, {0, 0.75F, 0.5F, 0, 8}}, {}, {{1, 1, 1, 0, 2}}};

TEST(Markers, SurviveAModelFileAndAreCheckedAgainstIt) {
  io::Parts parts;
  put_markers(parts, "markers", kExample);
  EXPECT_EQ(get_markers(parts, "markers", 3, 3), kExample);
  EXPECT_THROW(get_markers(parts, "markers", 2, 3), InputError);
  EXPECT_THROW(get_markers(parts, "markers", 3, 2), InputError);
  parts.put("markers/distance", std::vector<float>{1});
  EXPECT_THROW(get_markers(parts, "markers", 3, 3), InputError);
}

TEST(Markers, KeepAwkwardNamesInOneField) {
  const std::vector<std::string> types{"B,\tnaive", "none", "=T"};
  const std::vector<std::string> genes{"A", "B", "C"};
  EXPECT_EQ(markers_gmt(kExample, types, genes),
            "B, naive\tpriorgraph markers\tC\tA\n=T\tpriorgraph markers\tB\n");
  EXPECT_EQ(markers_csv(kExample, types, genes),
            "type,rank,gene,distance,share_expressing,share_elsewhere,log2_fold_change\n"
            "\"B,\tnaive\",1,C,0.5,1,0.25,3\n\"B,\tnaive\",2,A,0.75,0.5,0,8\n'=T,1,B,1,1,0,2\n");
}

}  // namespace
}  // namespace priorgraph::markers
