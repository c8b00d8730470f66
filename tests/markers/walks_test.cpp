#include "priorgraph/markers/walks.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "support/numbers.hpp"
#include "support/support.hpp"

namespace priorgraph::markers {
namespace {

using compute::Matrix;

// Four types and five genes, with uneven weights, missing edges and a type that has none.
TypeGeneGraph small_graph() {
  TypeGeneGraph graph{.genes = {0, 1, 2, 3, 4}, .weights = {4, 5}};
  graph.weights.values = {3, 1, 0, 0.2F, 1, 0, 2, 5, 0.4F, 1, 0.5F, 0, 0, 4, 1, 0, 0, 0, 0, 0};
  return graph;
}

float weight_between(const TypeGeneGraph& graph, Index a, Index b) {
  const auto [type, gene] = std::minmax(a, b);
  if (type >= graph.types() || gene < graph.types()) return 0;
  return graph.weights(type, gene - graph.types());
}

// The rule as node2vec states it, for any graph. There is no node before the first.
std::vector<double> step_chances(const TypeGeneGraph& graph, const WalkOptions& options,
                                 Index before, Index now) {
  std::vector<double> chances;
  double total = 0;
  for (Index next = 0; next < graph.nodes(); ++next) {
    double bias = 1 / options.q;
    if (before < 0 || weight_between(graph, before, next) > 0) bias = 1;
    if (next == before) bias = 1 / options.p;
    total += chances.emplace_back(bias * weight_between(graph, now, next));
  }
  for (double& chance : chances) chance /= total;
  return chances;
}

TEST(Walker, StepsAsOftenAsThePAndQRuleSays) {
  const TypeGeneGraph graph = small_graph();
  for (const auto& [p, q] : {std::pair{0.25F, 4.F}, {1.F, 1.F}, {2.F, 0.5F}}) {
    const WalkOptions options{.walks_per_node = 3000, .p = p, .q = q};
    const Walker walker(graph, options);
    std::map<std::pair<Index, Index>, std::vector<double>> steps;
    for (int start = 0; start < graph.nodes(); ++start) {
      const auto walks = walker.walks_from(start, 7);
      EXPECT_EQ(walks.rows, start == 3 ? 0 : options.length);
      for (Index at = 1; at < walks.rows; ++at) {
        for (Index walk = 0; walk < walks.columns; ++walk) {
          auto& counts = steps[{at > 1 ? walks(at - 2, walk) : -1, walks(at - 1, walk)}];
          counts.resize(graph.nodes());
          ++counts[walks(at, walk)];
        }
      }
    }
    // Eight starts, and eleven edges in two directions.
    ASSERT_EQ(steps.size(), 8 + 2 * 11);
    for (const auto& [state, counts] : steps) {
      const std::vector<double> chances = step_chances(graph, options, state.first, state.second);
      const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
      for (Index next = 0; next < graph.nodes(); ++next) {
        const double expected = total * chances[next];
        EXPECT_NEAR(counts[next], expected, 4.5 * std::sqrt(expected * (1 - chances[next])))
            << "p " << p << ", from " << state.first << " by " << state.second << " to " << next;
      }
    }
  }
}

TEST(CountContexts, MatchesASlidingWindowOverEveryWalk) {
  const TypeGeneGraph graph = small_graph();
  for (const auto& [length, window] : {std::pair{10, 5}, {7, 2}, {2, 9}}) {
    const WalkOptions options{.walks_per_node = 20, .length = length, .window = window};
    const Walker walker(graph, options);
    Matrix expected(graph.nodes(), graph.types());
    for (int start = 0; start < graph.nodes(); ++start) {
      const auto walks = walker.walks_from(start, 3);
      for (Index walk = 0; walk < walks.columns; ++walk) {
        for (Index at = 0; at < length; ++at) {
          for (Index near = 0; near < length; ++near) {
            const float apart = std::abs(near - at);
            if (apart > window || walks(near, walk) >= graph.types()) continue;
            expected(walks(at, walk), walks(near, walk)) += 1 - (apart - 1) / window;
          }
        }
      }
    }
    EXPECT_TRUE(testing::near(count_contexts(testing::world(), graph, options, 3), expected));
  }
}

TEST(TypeGeneGraph, KeepsWidelyExpressedGenesAndSomeForEveryType) {
  features::TypeStatistics statistics{.expressing = {2, 5}, .mean = {2, 5}};
  statistics.expressing.values = {0.9F, 0.3F, 0.31F, 0, 0, 0.1F, 0, 0, 0.2F, 0.05F};
  statistics.mean.values = {1, 2, 3, 0, 0, 4, 0, 0, 5, 6};
  EXPECT_EQ(make_type_gene_graph(statistics, 0.3F, 0).genes, (std::vector{0, 2}));
  const TypeGeneGraph graph = make_type_gene_graph(statistics, 0.3F, 2);
  EXPECT_EQ(graph.genes, (std::vector{0, 2, 3}));
  EXPECT_EQ(graph.weights.values, (std::vector<float>{1, 3, 0, 4, 0, 5}));
}

}  // namespace
}  // namespace priorgraph::markers
