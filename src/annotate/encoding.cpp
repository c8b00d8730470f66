#include "encoding.hpp"

#include <algorithm>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/priors/channels.hpp"

namespace priorgraph::annotate {

compute::SparseRows read_rows(const parallel::Comm& comm, const features::Cells& cells,
                              std::span<const Index> rows) {
  compute::SparseRows all;
  comm.agree([&] { all = cells.subset(rows).read(); });
  return all;
}

ChannelSpace fit_channels(compute::Device& device, const Model& model,
                          const compute::SparseRows& sample, std::span<const compute::Key> keys) {
  if (model.channels.empty()) return {};
  // Thirty components that only shape a graph need no more cells than this.
  const Index cells = std::max<Index>(1200, 10 * model.types.size());
  ChannelSpace space{priors::tie_order(model.gene_names())};
  const compute::SparseRows weights = priors::rank_weights(
      device, select_rows(sample, features::uniform_sample(device.comm(), keys, cells)),
      space.tie_order);
  for (const Channel& channel : model.channels) {
    const auto scorer = channel.de_novo ? priors::make_scorer(channel.sets, model.genes, 1)
                                        : priors::make_scorer(channel.sets, model.genes);
    space.projections.push_back(priors::fit_channel(device, weights, scorer));
  }
  return space;
}

ChannelCoordinates::ChannelCoordinates(compute::Device& device, const ChannelSpace& space,
                                       Index cells)
    : device_(device), tie_order_(compute::lend(device, space.tie_order)) {
  for (const auto& projection : space.projections)
    channels_.emplace_back(device, cells, projection);
}

void ChannelCoordinates::add(Index first, const compute::SparseView& cells) {
  if (channels_.empty()) return;
  const compute::SparseArray weights = priors::rank_weights(device_, cells, tie_order_.data);
  for (features::Projector& channel : channels_) channel.add(first, weights);
}

std::vector<compute::Matrix> ChannelCoordinates::take() && {
  std::vector<compute::Matrix> coordinates;
  coordinates.reserve(channels_.size());
  for (features::Projector& channel : channels_) coordinates.push_back(std::move(channel).take());
  return coordinates;
}

compute::Matrix network_input(compute::Matrix components) {
  compute::normalise_rows(components, 8);
  return components;
}

}  // namespace priorgraph::annotate
