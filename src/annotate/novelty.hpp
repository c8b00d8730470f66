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
  kConfidence,
  kEvidenceColumns
};

/// Collective.
compute::Matrix gather_evidence(compute::Device& device, const Model& model,
                                const QuerySpace& space, const QueryCoordinates& coordinates,
                                const Smoother& smoother, std::span<const std::int32_t> best,
                                std::span<const float> confidence);

/// About 0 for a typical cell of a known type, and above 1 for one of a new type. Reach and
/// residual are judged against the query's better cells, since platforms differ in both; the
/// correlation is absolute, and catches a query in which nothing is known. `typical` holds the rows
/// of a sample of the query. Collective.
std::vector<float> novelty_scores(const parallel::Comm& comm, const compute::Matrix& evidence,
                                  std::span<const Index> typical);

}  // namespace priorgraph::annotate
