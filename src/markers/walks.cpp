#include "priorgraph/markers/walks.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::markers {
namespace {

using compute::Key;

// A mixed key gives a slot from its high bits, and this from its low ones.
float low_uniform(Key mixed) { return compute::uniform(mixed << 40); }

// Whole numbers, in units of 1 / window, so that the order of adding them does not matter.
template <class Count>
void add_contexts(const compute::Dense<std::int32_t>& walks, Index first_type, Index window,
                  compute::Dense<Count>& counts) {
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

// Nodes by types, for this rank's share of the starts.
template <class Count>
std::vector<Index> count_own_walks(const parallel::Comm& comm, const TypeGeneGraph& graph,
                                   const WalkOptions& options, Key seed) {
  // Each part has a table of its own, which this bounds at 128 MB in all.
  constexpr Index kMostCounters = (Index{1} << 27) / sizeof(Count);
  const Index counters = graph.nodes() * graph.types();
  const Index parts = std::clamp<Index>(kMostCounters / counters, 1, parallel::thread_count());
  const Range starts = comm.share(graph.nodes());
  std::vector<compute::Dense<Count>> counts(parts);
  {
    const Walker walker(graph, options);
    parallel::for_each(parts, [&](Index part) {
      counts[part] = {graph.nodes(), graph.types()};
      for (Index start = starts.begin + part; start < starts.end; start += parts) {
        add_contexts(walker.walks_from(start, seed), start < graph.types() ? 0 : 1, options.window,
                     counts[part]);
      }
    });
  }
  std::vector<Index> sums(counters);
  for (const compute::Dense<Count>& part : counts)
    std::ranges::transform(sums, part.values, sums.begin(), std::plus{});
  return sums;
}

}  // namespace

Walker::Walker(const TypeGeneGraph& graph, const WalkOptions& options)
    : options_(options), first_slots_(graph.nodes() + 1), total_weights_(graph.nodes()) {
  const auto for_each_edge = [&](auto visit) {
    for (std::int32_t type = 0; type < graph.types(); ++type) {
      for (auto gene = static_cast<std::int32_t>(graph.types());
           const float weight : graph.weights.row(type)) {
        if (weight > 0) visit(type, gene, weight);
        ++gene;
      }
    }
  };
  for_each_edge([&](std::int32_t type, std::int32_t gene, float) {
    ++first_slots_[type + 1];
    ++first_slots_[gene + 1];
  });
  std::partial_sum(first_slots_.begin(), first_slots_.end(), first_slots_.begin());
  slots_.resize(first_slots_.back());
  std::vector<Index> next = first_slots_;
  for_each_edge([&](std::int32_t type, std::int32_t gene, float weight) {
    slots_[next[type]++] = {1, {{gene, weight}, {gene, weight}}};
    slots_[next[gene]++] = {1, {{type, weight}, {type, weight}}};
  });
  parallel::for_blocks(graph.nodes(), 32, [&](Range nodes) {
    for (Index node = nodes.begin; node < nodes.end; ++node)
      fill_slots(static_cast<std::int32_t>(node));
  });
}

// Vose's construction: each slot that its own edge leaves short is topped up by a heavier edge.
void Walker::fill_slots(std::int32_t node) {
  Slot* const slots = slots_.data() + first_slots_[node];
  const auto count = static_cast<std::int32_t>(first_slots_[node + 1] - first_slots_[node]);
  double total = 0;
  for (std::int32_t edge = 0; edge < count; ++edge) total += slots[edge].steps[0].weight;
  total_weights_[node] = static_cast<float>(total);
  std::vector<double> mass(count);
  // Light edges stack up from the front, and heavy ones down from the back.
  std::vector<std::int32_t> pending(count);
  std::int32_t light_end = 0;
  std::int32_t heavy_begin = count;
  for (std::int32_t edge = 0; edge < count; ++edge) {
    mass[edge] = slots[edge].steps[0].weight * (count / total);
    pending[mass[edge] < 1 ? light_end++ : --heavy_begin] = edge;
  }
  while (light_end > 0 && heavy_begin < count) {
    const std::int32_t light = pending[--light_end];
    const std::int32_t heavy = pending[heavy_begin];
    slots[light].cut = static_cast<float>(mass[light]);
    slots[light].steps[1] = slots[heavy].steps[0];
    mass[heavy] -= 1 - mass[light];
    if (mass[heavy] < 1) pending[light_end++] = pending[heavy_begin++];
  }
}

inline Walker::Step Walker::first_order_step(std::int32_t from, Key key) const {
  const auto edges = static_cast<std::uint32_t>(first_slots_[from + 1] - first_slots_[from]);
  const Slot& slot = slots_[first_slots_[from] + compute::uniform_below(key, edges)];
  // Indexed, as a branch here could not be predicted.
  return slot.steps[low_uniform(key) >= slot.cut ? 1 : 0];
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
  const double most = 1.0 * graph.nodes() * options.walks_per_node * options.length *
                      options.length * (options.window + 1);
  std::vector<Index> sums = most < UINT32_MAX
                                ? count_own_walks<std::uint32_t>(comm, graph, options, seed)
                                : count_own_walks<Index>(comm, graph, options, seed);
  comm.sum_each<Index>(sums);
  compute::Matrix weighted(graph.nodes(), graph.types());
  std::ranges::transform(sums, weighted.values.begin(),
                         [&](Index sum) { return static_cast<float>(sum) / options.window; });
  return weighted;
}

}  // namespace priorgraph::markers
