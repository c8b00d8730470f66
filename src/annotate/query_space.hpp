#pragma once

#include <span>
#include <vector>

#include "encoding.hpp"
#include "priorgraph/annotate/alignment.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::annotate {

/// What is fitted on a sample of the query.
struct QuerySpace {
  Alignment alignment;
  /// The reference's own scorer, with no centroid moved.
  Scorer unaligned;
  /// The mean profile, as it is and with the shifts removed.
  std::vector<float> mean;
  std::vector<float> shifted_mean;
  /// The query's principal axes. Profile genes by components.
  compute::Matrix axes;
  ChannelSpace channels;
};

/// From a sample of normalised cells, with their batches and keys. Collective.
QuerySpace fit_query_space(compute::Device& device, const Model& model,
                           const compute::SparseRows& sample, std::span<const std::int32_t> batches,
                           std::span<const compute::Key> keys, Index batch_count, bool aligns);

/// Where some query cells lie, after their batches' shifts.
struct QueryCoordinates {
  /// In the reference's components, and in the query's own.
  compute::Matrix reference;
  compute::Matrix own;
  std::vector<compute::Matrix> channels;
  /// For each type: the aligned score, and the unaligned one.
  compute::Matrix scores;
  compute::Matrix unaligned_scores;
};

/// Collective.
QueryCoordinates project_query(compute::Device& device, const Model& model, const QuerySpace& space,
                               const features::Cells& cells, std::span<const std::int32_t> batches,
                               parallel::Log& log);

}  // namespace priorgraph::annotate
