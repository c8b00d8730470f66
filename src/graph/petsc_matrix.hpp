#pragma once

#include <memory>

#include "priorgraph/graph/graph.hpp"

struct _p_Mat;

namespace priorgraph::graph {

/// A graph as a distributed PETSc matrix. All members are collective.
class PetscMatrix {
 public:
  /// Each row's vertices must be distinct, and are quickest to take in ascending order.
  PetscMatrix(const parallel::Partition& vertices, const Edges& edges);

  /// G(i,j) * total / (row sum i * column sum j), for a symmetric G.
  void divide_by_expected();

  /// In ascending order.
  Edges entries_above(double least) const;

 private:
  parallel::Partition vertices_;
  std::shared_ptr<_p_Mat> matrix_;
};

}  // namespace priorgraph::graph
