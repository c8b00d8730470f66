#include "priorgraph/markers/walks.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::markers {
namespace {

using compute::Key;

// A mixed key gives a slot from its high bits, and this from its low ones.
float low_uniform(Key mixed) { return compute::uniform(mixed << 40); }

// Whole numbers, in units of 1 / window, so that the order of adding them does not matter.
void add_contexts(const compute::Dense<std::int32_t>& walks, Index first_type, Index window,
                  compute::Dense<Index>& counts) {
  for (Index at = 0; at < walks.rows; ++at) {
    for (Index context = first_type; context < walks.rows; context += 2) {
      const Index weight = window + 1 - std::abs(context - at);
      if (weight <= 0) continue;
      const auto nodes = walks.row(at);
      const auto types = walks.row(context);
      for (std::size_t walk = 0; walk < nodes.size(); ++walk) {
        counts(nodes[walk], types[walk]) += weight;
      }
    }
  }
}

}  // namespace

Walker::Walker(const TypeGeneGraph& graph, const WalkOptions& options)
    : options_(options),
      types_(graph.weights.rows),
      genes_(graph.weights.columns),
      slots_(2 * graph.weights.values.size()),
      total_weights_(graph.nodes()) {
  const compute::Matrix by_gene = compute::transpose(graph.weights);
  parallel::for_each(types_, [&](Index type) { fill_slots(type, graph.weights.row(type)); });
  parallel::for_blocks(genes_, 256, [&](Range genes) {
    for (Index gene = genes.begin; gene < genes.end; ++gene) {
      fill_slots(types_ + gene, by_gene.row(gene));
    }
  });
}

Index Walker::first_slot(std::int32_t node) const {
  return node < types_ ? Index{node} * genes_ : Index{types_} * (genes_ + node - types_);
}

// Vose's construction: each slot that its own edge leaves short is topped up by a heavier edge.
void Walker::fill_slots(std::int32_t node, std::span<const float> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  total_weights_[node] = total;
  if (total == 0) return;
  Slot* const slots = &slots_[first_slot(node)];
  const std::int32_t count = weights.size();
  std::vector<double> mass(count);
  // Light edges stack up from the front, and heavy ones down from the back.
  std::vector<std::int32_t> pending(count);
  std::int32_t light_end = 0;
  std::int32_t heavy_begin = count;
  for (std::int32_t edge = 0; edge < count; ++edge) {
    mass[edge] = weights[edge] * (count / total);
    slots[edge] = {1, edge, {weights[edge], weights[edge]}};
    pending[mass[edge] < 1 ? light_end++ : --heavy_begin] = edge;
  }
  while (light_end > 0 && heavy_begin < count) {
    const std::int32_t light = pending[--light_end];
    const std::int32_t heavy = pending[heavy_begin];
    slots[light] = {static_cast<float>(mass[light]), heavy, {weights[light], weights[heavy]}};
    mass[heavy] -= 1 - mass[light];
    if (mass[heavy] < 1) pending[light_end++] = pending[heavy_begin++];
  }
}

inline Walker::Step Walker::first_order_step(std::int32_t from, Key key) const {
  const bool to_gene = from < types_;
  const std::int32_t own = compute::uniform_below(key, to_gene ? genes_ : types_);
  const Slot& slot = slots_[first_slot(from) + own];
  // Indexed, as a branch here could not be predicted.
  const bool aliased = low_uniform(key) >= slot.cut;
  const std::int32_t neighbours[2] = {own, slot.alias};
  return {(to_gene ? types_ : 0) + neighbours[aliased], slot.weights[aliased]};
}

// A bipartite graph has no triangles, so the rule only weights the step back, by q / p. Weight
// above 1 is drawn beside the first-order step; weight below 1 is reached by rejection.
inline Walker::Step Walker::second_order_step(std::int32_t from, Step back, Key key) const {
  const float favour = options_.q / options_.p;
  const float extra = std::max(favour - 1, 0.F) * back.weight;
  while (true) {
    const Step steps[2] = {first_order_step(from, key), back};
    key = compute::mix(key);
    if (favour >= 1 || steps[0].node != back.node || low_uniform(key) < favour) {
      return steps[compute::uniform(key) * (total_weights_[from] + extra) < extra];
    }
    key = compute::mix(key);
  }
}

compute::Dense<std::int32_t> Walker::walks_from(std::int32_t start, Key seed) const {
  if (total_weights_[start] == 0) return {};
  compute::Dense<std::int32_t> nodes(options_.length, options_.walks_per_node, start);
  std::vector<float> last_weights(nodes.columns);
  // The walks advance side by side, so that their cache misses overlap.
  for (Index at = 1; at < nodes.rows; ++at) {
    const Key step_key = compute::mix(seed, start, at);
    for (Index walk = 0; walk < nodes.columns; ++walk) {
      const Key key = compute::mix(step_key + walk);
      const std::int32_t from = nodes(at - 1, walk);
      const Step step =
          at == 1 ? first_order_step(from, key)
                  : second_order_step(from, {nodes(at - 2, walk), last_weights[walk]}, key);
      nodes(at, walk) = step.node;
      last_weights[walk] = step.weight;
    }
  }
  return nodes;
}

compute::Matrix count_contexts(const parallel::Comm& comm, const TypeGeneGraph& graph,
                               const WalkOptions& options, Key seed) {
  // Each part has a table of its own, which this bounds at 128 MB in all.
  constexpr Index kMostCounters = Index{1} << 24;
  const Index counters = graph.nodes() * graph.types();
  const Index parts = std::clamp<Index>(kMostCounters / counters, 1, parallel::thread_count());
  const Walker walker(graph, options);
  const Range starts = comm.share(graph.nodes());
  std::vector<compute::Dense<Index>> counts(parts);
  parallel::for_each(parts, [&](Index part) {
    counts[part] = {graph.nodes(), graph.types()};
    for (Index start = starts.begin + part; start < starts.end; start += parts) {
      add_contexts(walker.walks_from(start, seed), start < graph.types() ? 0 : 1, options.window,
                   counts[part]);
    }
  });
  std::vector<Index>& sums = counts[0].values;
  for (Index part = 1; part < parts; ++part) {
    std::ranges::transform(sums, counts[part].values, sums.begin(), std::plus{});
  }
  comm.sum_each<Index>(sums);
  compute::Matrix weighted(graph.nodes(), graph.types());
  std::ranges::transform(sums, weighted.values.begin(),
                         [&](Index sum) { return static_cast<float>(sum) / options.window; });
  return weighted;
}

}  // namespace priorgraph::markers
