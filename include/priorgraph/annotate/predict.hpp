#pragma once

#include <span>
#include <vector>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/annotate/options.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/io/checkpoints.hpp"

namespace priorgraph::annotate {

/// One entry or row for each of this rank's query cells.
struct Annotations {
  std::vector<std::int32_t> best;
  /// The probability of the best type, and of its coarse type.
  std::vector<float> confidence;
  std::vector<float> coarse_confidence;
  std::vector<float> novelty;
  /// Cells by types, if they were asked for.
  compute::Matrix probabilities;
  /// The aligned cell in the reference's components.
  compute::Matrix embedding;
  std::vector<compute::Key> keys;
  float unknown_threshold = 0;

  bool is_unknown(Index cell) const { return novelty[cell] > unknown_threshold; }
};

/// The query must have the model's genes. Its batches count from 0. Collective.
Annotations predict(compute::Device& device, const Model& model, const features::Cells& query,
                    std::span<const std::int32_t> batches, const ModelOptions& options,
                    const QueryOptions& query_options, io::Checkpoints& checkpoints,
                    parallel::Log& log);

}  // namespace priorgraph::annotate
