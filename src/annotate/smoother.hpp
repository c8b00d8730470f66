#pragma once

#include "priorgraph/graph/placement.hpp"
#include "priorgraph/graph/propagator.hpp"

namespace priorgraph::annotate {

/// Averages a row per cell along the query's expression graph, each cell included in its own
/// average. All members are collective.
class Smoother {
 public:
  Smoother(compute::Device& device, graph::Placement placement, const graph::Graph& nearest);

  /// Over the cells that are each other's neighbours, which a rare type's cells mostly are only
  /// with their own kind.
  compute::Matrix mutual(const compute::Matrix& values) const { return apply(mutual_, values, 1); }
  /// Over all neighbours, twice.
  compute::Matrix wide(const compute::Matrix& values) const { return apply(either_, values, 2); }

 private:
  Smoother(compute::Device& device, const graph::Graph& directions, graph::Placement placement);
  compute::Matrix apply(const graph::Propagator& graph, const compute::Matrix& values,
                        int times) const;

  compute::Device& device_;
  graph::Placement placement_;
  graph::Propagator mutual_;
  graph::Propagator either_;
};

}  // namespace priorgraph::annotate
