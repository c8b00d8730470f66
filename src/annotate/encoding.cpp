#include "encoding.hpp"

#include <algorithm>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/priors/channels.hpp"

namespace priorgraph::annotate {

Encoder::Encoder(compute::Device& device, features::Cells cells,
                 const features::ProfileGenes& genes, bool with_ranks,
                 const compute::SparseRows& sample, std::vector<Index> sample_rows)
    : device_(device),
      cells_(std::move(cells)),
      genes_(genes),
      tie_order_(with_ranks ? priors::tie_order(cells_.genes()) : std::vector<std::int32_t>()),
      sample_rows_(std::move(sample_rows)),
      sample_(encode(sample)) {}

Encoded Encoder::encode(const compute::SparseRows& block) const {
  return {features::to_profiles(block, genes_),
          tie_order_.empty() ? compute::SparseRows()
                             : priors::rank_weights(device_, block, tie_order_)};
}

void Encoder::for_each_block(std::span<const Index> rows, parallel::Log& log,
                             const Visitor& visitor) const {
  device_.comm().agree([&] {
    if (std::ranges::equal(rows, sample_rows_)) return visitor(0, sample_);
    cells_.subset(rows).for_each_block([&](Index first, const compute::SparseRows& block) {
      visitor(first, encode(block));
      log.progress(first + block.rows(), std::ssize(rows));
    });
  });
}

compute::SparseRows read_rows(const parallel::Comm& comm, const features::Cells& cells,
                              std::span<const Index> rows) {
  compute::SparseRows all{.columns = std::ssize(cells.genes())};
  comm.agree([&] {
    cells.subset(rows).for_each_block([&](Index, const compute::SparseRows& block) {
      all.append_rows(block, {0, block.rows()});
    });
  });
  return all;
}

std::vector<features::Projection> fit_channels(compute::Device& device, const Model& model,
                                               const compute::SparseRows& ranks,
                                               std::span<const compute::Key> keys) {
  if (model.channels.empty()) return {};
  // Thirty components that only shape a graph need no more cells than this.
  const Index cells = std::max<Index>(1200, 10 * model.types.size());
  const compute::SparseRows some =
      select_rows(ranks, features::uniform_sample(device.comm(), keys, cells));
  std::vector<features::Projection> channels;
  for (const Channel& channel : model.channels) {
    const auto scorer = channel.de_novo ? priors::make_scorer(channel.sets, model.genes, 1)
                                        : priors::make_scorer(channel.sets, model.genes);
    channels.push_back(priors::fit_channel(device, some, scorer));
  }
  return channels;
}

ChannelCoordinates::ChannelCoordinates(const std::vector<features::Projection>& channels,
                                       Index cells)
    : channels_(channels) {
  for (const auto& channel : channels) coordinates_.emplace_back(cells, channel.loadings.columns);
}

void ChannelCoordinates::set_rows(compute::Device& device, Index first,
                                  const compute::SparseRows& ranks) {
  for (std::size_t i = 0; i < channels_.size(); ++i) {
    compute::set_rows(coordinates_[i], first, features::project(device, ranks, channels_[i]));
  }
}

compute::Matrix network_input(compute::Matrix components) {
  compute::normalise_rows(components, 8);
  return components;
}

}  // namespace priorgraph::annotate
