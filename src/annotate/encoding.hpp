#pragma once

#include <span>
#include <vector>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/projector.hpp"

/// The steps that reference and query cells share on their way to the graphs.
namespace priorgraph::annotate {

/// The width of the expression coordinates in which neighbours are sought.
constexpr Index kGraphComponents = 30;

/// The normalised cells at these ascending rows, in memory. Collective.
compute::SparseRows read_rows(const parallel::Comm& comm, const features::Cells& cells,
                              std::span<const Index> rows);

/// From normalised cells to their coordinates in each channel.
struct ChannelSpace {
  std::vector<std::int32_t> tie_order;
  /// Of AUCell's weights.
  std::vector<features::Projection> projections;
};

/// Fitted on a sample of normalised cells, and their keys. Collective.
ChannelSpace fit_channels(compute::Device& device, const Model& model,
                          const compute::SparseRows& sample, std::span<const compute::Key> keys);

/// Gathers each cell's coordinates in each channel, on the device.
class ChannelCoordinates {
 public:
  ChannelCoordinates(compute::Device& device, const ChannelSpace& space, Index cells);

  void add(Index first, const compute::SparseView& cells);
  std::vector<compute::Matrix> take() &&;

 private:
  compute::Device& device_;
  compute::Array<const std::int32_t> tie_order_;
  std::vector<features::Projector> channels_;
};

/// Reference components at one length, so that a platform's weaker contrast does not reach the
/// network.
compute::Matrix network_input(compute::Matrix components);

}  // namespace priorgraph::annotate
