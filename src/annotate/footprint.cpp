#include "priorgraph/annotate/footprint.hpp"

#include <algorithm>

#include "priorgraph/annotate/train.hpp"

namespace priorgraph::annotate {

Workload training_workload(const Types& types, std::span<const features::Dataset> references,
                           Index genes) {
  Workload workload{.genes = genes, .types = types.size()};
  for (const Index cells : types.cells) workload.reference_cells += cells;
  for (const features::Dataset& reference : references) {
    workload.entries_per_cell = std::max(workload.entries_per_cell, reference.entries_per_cell);
  }
  return workload;
}

Footprint estimate_footprint(const Workload& workload, const ModelOptions& options,
                             const QueryOptions& query) {
  constexpr double kFloat = 4;
  constexpr double kEntry = 8;
  const auto types = static_cast<double>(workload.types);
  const double width = kFloat * static_cast<double>(component_count(options, workload.types) + 1);
  const double branches = options.uses_network() ? 4 : 0;
  const auto entries_in_graphs = [&](Index cells) {
    const double k =
        std::min<double>(options.graph.neighbours, options.graph.neighbour_share * cells);
    const double stops = options.graph.walks.walks * options.graph.walks.steps;
    return 1.5 * k + branches / 2 * 1.5 * (k + std::min(stops, k * k));
  };

  // Training peaks when it holds every branch's first hop, the graphs, and their batches' parts.
  const double training_cell =
      options.uses_network() ? (branches + 3) * width +
                                   1.6 * kEntry * entries_in_graphs(workload.reference_cells) + 100
                             : 50;
  const double training = training_cell * workload.reference_cells;
  const Index part = std::min(workload.query_cells, query.graph_cells);
  const double part_cell = 3 * width + 7 * kFloat * types + 2 * kEntry * entries_in_graphs(part);
  const double query_cell = width + 250 + (query.keep_probabilities ? 4 * kFloat * types : 0);
  const double annotation = part_cell * part + query_cell * workload.query_cells;

  const Index cells = std::max(workload.reference_cells, workload.query_cells);
  const double stored = kEntry * workload.entries_per_cell;
  const double sample = 3 * stored * std::min(cells, sample_size(options, workload.types));
  const double program = 70e6;
  const double reading =
      std::min(stored * (workload.reference_cells + workload.query_cells), 130e6);
  const double statistics = workload.reference_cells > 0 ? 36 * types * workload.genes : 0;
  const double shared = std::max(training, annotation);
  return {program + reading + statistics, shared + sample, 0.8 * shared};
}

}  // namespace priorgraph::annotate
