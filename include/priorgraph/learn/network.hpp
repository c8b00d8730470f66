#pragma once

#include <vector>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/graph/cell_graphs.hpp"
#include "priorgraph/graph/propagator.hpp"

/// The graph network. Each graph G, adjacency or PPMI, has a branch of two layers:
///
///     H = relu(G [X 1] W_first),   E = relu(G H W_second[channel]).
///
/// The output is the sum of E W_head[channel] over the adjacency branches. Beside it stands a
/// linear path from the cell's own features, [X 1] W_own, which protects rare types.
namespace priorgraph::learn {

enum class Head { kClassify, kRegress };

struct NetworkShape {
  Head head = Head::kClassify;
  Index features = 0;
  Index hidden = 0;
  /// The width at which the second layer is propagated.
  Index embedding = 0;
  Index outputs = 0;
  Index channels = 0;

  Index weight_count() const {
    return (features + 1) * (hidden + outputs) + channels * embedding * (hidden + outputs);
  }
};

/// The layers within a flat array of weights, or of their gradients.
template <class T>
struct Layers {
  compute::View<T> first;
  compute::View<T> own;
  std::vector<compute::View<T>> second;
  std::vector<compute::View<T>> head;

  Layers(const NetworkShape& shape, T* flat) {
    const auto take = [&flat](Index rows, Index columns) {
      flat += rows * columns;
      return compute::View<T>{flat - rows * columns, rows, columns, columns};
    };
    first = take(shape.features + 1, shape.hidden);
    own = take(shape.features + 1, shape.outputs);
    for (Index channel = 0; channel < shape.channels; ++channel) {
      second.push_back(take(shape.hidden, shape.embedding));
      head.push_back(take(shape.embedding, shape.outputs));
    }
  }
};

struct Network {
  NetworkShape shape;
  std::vector<float> weights;
};

/// Glorot-uniform weights, and zeros on the own path.
Network initial_network(const NetworkShape& shape, compute::Key seed);

/// The normalised graphs of some cells, on the device.
struct Branches {
  graph::Placement placement;
  /// Channel by channel: its adjacency graph, then its PPMI graph if there is one.
  std::vector<graph::Propagator> graphs;
};

/// The graphs in the order of Branches, moved out of `graphs`.
std::vector<graph::Graph> take_branch_graphs(graph::CellGraphs& graphs);
/// Collective.
Branches to_branches(compute::Device& device, graph::CellGraphs graphs);

/// [X 1] at this rank's vertices, from X at its cells. Collective.
compute::Array<float> place_features(compute::Device& device, const graph::Placement& placement,
                                     const compute::Matrix& features);

/// Probabilities or values, one row for each of this rank's cells.
struct Outputs {
  /// From the adjacency and PPMI branches together.
  compute::Matrix graph;
  compute::Matrix own;
};

/// Collective.
Outputs predict(compute::Device& device, const Network& network, const Branches& branches,
                const compute::Matrix& features);

}  // namespace priorgraph::learn
