#include "priorgraph/learn/network.hpp"

#include <cmath>

#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::learn {

namespace kernel = compute::kernel;

Network initial_network(const NetworkShape& shape, compute::Key seed) {
  Network network{shape, std::vector<float>(shape.weight_count())};
  const Layers layers(shape, network.weights.data());
  compute::Key drawn = 0;
  const auto randomise = [&](compute::Out layer) {
    const float limit = std::sqrt(6.F / static_cast<float>(layer.rows + layer.columns));
    for (float& weight : std::span(layer.data, layer.rows * layer.columns)) {
      weight = limit * (2 * compute::uniform(compute::mix(seed, drawn++)) - 1);
    }
  };
  randomise(layers.first);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    randomise(layers.second[channel]);
    randomise(layers.head[channel]);
  }
  return network;
}

std::vector<graph::Graph> take_branch_graphs(graph::CellGraphs& graphs) {
  std::vector<graph::Graph> ordered;
  for (std::size_t channel = 0; channel < graphs.adjacency.size(); ++channel) {
    ordered.push_back(std::move(graphs.adjacency[channel]));
    if (!graphs.ppmi.empty()) ordered.push_back(std::move(graphs.ppmi[channel]));
  }
  return ordered;
}

Branches to_branches(compute::Device& device, graph::CellGraphs graphs) {
  std::vector<graph::Propagator> propagators;
  for (graph::Graph& graph : take_branch_graphs(graphs)) {
    propagators.emplace_back(device, graph::normalised(std::move(graph)));
  }
  return {std::move(graphs.placement), std::move(propagators)};
}

compute::Array<float> place_features(compute::Device& device, const graph::Placement& placement,
                                     const compute::Matrix& features) {
  return compute::upload(device, placement.to_vertices(compute::join_columns(
                                     features, compute::Matrix(features.rows, 1, 1.F))));
}

Outputs predict(compute::Device& device, const Network& network, const Branches& branches,
                const compute::Matrix& features) {
  const NetworkShape& shape = network.shape;
  const auto weights = compute::lend(device, network.weights);
  const Layers layers(shape, weights.data);
  const auto inputs = place_features(device, branches.placement, features);
  const Index rows = inputs.rows;
  const auto finish = [&](const compute::Array<float>& output) {
    if (shape.head == Head::kClassify) device.run(rows, kernel::Softmax{output});
    return branches.placement.to_cells(compute::download(device, output));
  };

  const auto projected = compute::zeros(device, rows, shape.hidden);
  const auto hidden = compute::zeros(device, rows, shape.hidden);
  const auto message = compute::zeros(device, rows, shape.embedding);
  const auto embedding = compute::zeros(device, rows, shape.embedding);
  const auto output = compute::zeros(device, rows, shape.outputs);
  const Index kinds = std::ssize(branches.graphs) / shape.channels;
  device.multiply(inputs, layers.first, projected, {});
  for (Index branch = 0; branch < std::ssize(branches.graphs); ++branch) {
    branches.graphs[branch].apply(projected, hidden);
    device.run(rows, kernel::Activate{hidden});
    device.multiply(hidden, layers.second[branch / kinds], message, {});
    branches.graphs[branch].apply(message, embedding);
    device.run(rows, kernel::Activate{embedding});
    device.multiply(embedding, layers.head[branch / kinds], output,
                    {.scale = 1 / static_cast<float>(kinds), .keep = 1});
  }
  Outputs outputs{.graph = finish(output)};
  device.multiply(inputs, layers.own, output, {});
  outputs.own = finish(output);
  return outputs;
}

}  // namespace priorgraph::learn
