#pragma once

#include <functional>
#include <span>
#include <vector>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/features/components.hpp"
#include "priorgraph/parallel/log.hpp"
#include "priorgraph/priors/aucell.hpp"

/// The steps that reference and query cells share on their way to the graphs.
namespace priorgraph::annotate {

/// The width of the expression coordinates in which neighbours are sought.
constexpr Index kGraphComponents = 30;

/// Cells in the two forms that every later coordinate is a linear function of.
struct Encoded {
  compute::SparseRows profiles;
  /// AUCell's weights; no rows if the model has no channels.
  compute::SparseRows ranks;
};

/// Encodes some cells, and keeps a sample of them for fitting.
class Encoder {
 public:
  using Visitor = std::function<void(Index first, const Encoded&)>;

  /// `sample` holds the normalised cells at `sample_rows` of `cells`.
  Encoder(compute::Device& device, features::Cells cells, const features::ProfileGenes& genes,
          bool with_ranks, const compute::SparseRows& sample, std::vector<Index> sample_rows);

  const Encoded& sample() const { return sample_; }
  /// Visits the cells at these ascending rows, numbered from 0. Collective.
  void for_each_block(std::span<const Index> rows, parallel::Log& log,
                      const Visitor& visitor) const;

 private:
  Encoded encode(const compute::SparseRows& block) const;

  compute::Device& device_;
  features::Cells cells_;
  features::ProfileGenes genes_;
  std::vector<std::int32_t> tie_order_;
  std::vector<Index> sample_rows_;
  Encoded sample_;
};

/// The normalised cells at these ascending rows, in memory. Collective.
compute::SparseRows read_rows(const parallel::Comm& comm, const features::Cells& cells,
                              std::span<const Index> rows);

/// Each channel's components, fitted on a sample's ranks. Collective.
std::vector<features::Projection> fit_channels(compute::Device& device, const Model& model,
                                               const compute::SparseRows& ranks,
                                               std::span<const compute::Key> keys);

/// Each cell's coordinates in each channel.
class ChannelCoordinates {
 public:
  ChannelCoordinates(const std::vector<features::Projection>& channels, Index cells);
  void set_rows(compute::Device& device, Index first, const compute::SparseRows& ranks);
  std::vector<compute::Matrix> take() { return std::move(coordinates_); }

 private:
  const std::vector<features::Projection>& channels_;
  std::vector<compute::Matrix> coordinates_;
};

/// Reference components at one length, so that a platform's weaker contrast does not reach the
/// network.
compute::Matrix network_input(compute::Matrix components);

}  // namespace priorgraph::annotate
