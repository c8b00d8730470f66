#pragma once

#include <span>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/annotate/options.hpp"

namespace priorgraph::annotate {

/// The sizes that decide a run's memory.
struct Workload {
  /// Either may be 0.
  Index reference_cells = 0;
  Index query_cells = 0;
  Index genes = 0;
  Index types = 0;
  double entries_per_cell = 0;
};

Workload training_workload(const Types& types, std::span<const features::Dataset> references,
                           Index genes);

/// An estimate of a run's peak, in bytes. docs/scaling.md derives it.
struct Footprint {
  double on_each_rank = 0;
  /// Split evenly over the ranks, on the host and on their GPUs.
  double shared = 0;
  double shared_on_gpus = 0;

  double per_rank(Index ranks) const { return on_each_rank + shared / static_cast<double>(ranks); }
};

Footprint estimate_footprint(const Workload& workload, const ModelOptions& options,
                             const QueryOptions& query);

}  // namespace priorgraph::annotate
