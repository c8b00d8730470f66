#pragma once

#include <span>
#include <vector>

#include "query_space.hpp"
#include "smoother.hpp"

/// How unlike every reference type a cell's neighbourhood is. Single cells are too noisy to tell.
namespace priorgraph::annotate {

/// The columns of the evidence.
enum Evidence {
  /// How far the cell reaches towards its best type's centroid, which is at 1.
  kReach,
  /// How far it lies off that line, in the query's components.
  kResidual,
  /// The correlation of its profile with that centroid, before any alignment.
  kCorrelation,
  /// Of the best type. It counts less where types are close relatives, which are easy to confuse.
  kDoubt,
  kEvidenceColumns
};

/// Collective.
compute::Matrix gather_evidence(compute::Device& device, const Model& model,
                                const QuerySpace& space, const QueryCoordinates& coordinates,
                                const Smoother& smoother, std::span<const std::int32_t> best,
                                std::span<const float> confidence);

/// About 0 for a typical cell of a known type, and about 1 or more for one of a new type. Reach and
/// residual are judged against the better cells of its batch, since platforms differ in both; the
/// correlation is absolute, and catches a query in which nothing is known. `typical` holds the rows
/// of a sample of the query. Cells of batch -1 are empty, and score far higher. Collective.
std::vector<float> novelty_scores(const parallel::Comm& comm, const compute::Matrix& evidence,
                                  std::span<const std::int32_t> batches,
                                  std::span<const Index> typical);

}  // namespace priorgraph::annotate
