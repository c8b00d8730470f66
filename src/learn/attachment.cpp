#include "priorgraph/learn/attachment.hpp"

#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::learn {

namespace kernel = compute::kernel;
using compute::Matrix;

// Making a nearest-neighbour graph symmetric raises its mean degree by about this much.
constexpr float kEdgesPerNeighbour = 1.4F;

Anchors make_anchors(compute::Device& device, const Network& network, const Branches& branches,
                     const Matrix& features) {
  const NetworkShape& shape = network.shape;
  const auto weights = compute::lend(device, network.weights);
  const Layers layers(shape, weights.data);
  const auto projected = compute::zeros(device, features.rows, shape.hidden);
  const auto hidden = compute::zeros(device, features.rows, shape.hidden);
  const auto message = compute::zeros(device, features.rows, shape.embedding);
  device.multiply(place_features(device, branches.placement, features), layers.first, projected,
                  {});
  Anchors anchors{branches.placement.to_cells(download(device, projected))};
  const Index kinds = std::ssize(branches.graphs) / shape.channels;
  for (Index channel = 0; channel < shape.channels; ++channel) {
    branches.graphs[channel * kinds].apply(projected, hidden);
    device.run(features.rows, kernel::Activate{hidden});
    device.multiply(hidden, layers.second[channel], message, {});
    anchors.second_messages.push_back(branches.placement.to_cells(download(device, message)));
  }
  return anchors;
}

Outputs predict_attached(compute::Device& device, const Network& network, const Anchors& anchors,
                         const std::vector<compute::Dense<Index>>& neighbours, float loop_weight,
                         const Matrix& features) {
  const NetworkShape& shape = network.shape;
  const Index rows = features.rows;
  const auto weights = compute::lend(device, network.weights);
  const Layers layers(shape, weights.data);
  const auto inputs = upload(device, compute::join_columns(features, Matrix(rows, 1, 1.F)));
  const auto hidden = compute::zeros(device, rows, shape.hidden);
  const auto embedding = compute::zeros(device, rows, shape.embedding);
  const auto output = compute::zeros(device, rows, shape.outputs);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    // The new vertex's row of the normalised graph, taking its neighbours' degrees to be its own.
    const float own_share =
        loop_weight / (loop_weight + kEdgesPerNeighbour * neighbours[channel].columns);
    const float share = (1 - own_share) / neighbours[channel].columns;
    compute::SparseRows edges{.columns = anchors.first_messages.rows};
    for (Index i = 0; i < rows; ++i) {
      for (const Index neighbour : neighbours[channel].row(i)) edges.push(neighbour, share);
      edges.end_row();
    }
    const auto layer = [&](const Matrix& messages, compute::In own, compute::In by,
                           compute::Out to) {
      device.multiply(lend(device, edges), lend(device, messages), to);
      device.multiply(own, by, to, {.scale = own_share, .keep = 1});
      device.run(rows, kernel::Activate{to});
    };
    layer(anchors.first_messages, inputs, layers.first, hidden);
    layer(anchors.second_messages[channel], hidden, layers.second[channel], embedding);
    device.multiply(embedding, layers.head[channel], output, {.keep = 1});
  }
  Outputs outputs{.graph = download(device, output)};
  device.multiply(inputs, layers.own, output, {});
  outputs.own = download(device, output);
  return outputs;
}

}  // namespace priorgraph::learn
