#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/features/components.hpp"

namespace priorgraph::features {

/// Projects sparse rows block by block. The loadings and the result stay on the device meanwhile.
class Projector {
 public:
  Projector(compute::Device& device, Index rows, const Projection& projection);
  /// (row - its group's origin) * loadings. `groups` has an entry for each row.
  Projector(compute::Device& device, std::span<const std::int32_t> groups,
            const compute::Matrix& origins, const compute::Matrix& loadings);

  void add(Index first, const compute::SparseView& rows);
  compute::Matrix take() && { return std::move(scores_).take(); }
  /// For rows that are all at hand.
  compute::Matrix operator()(const compute::SparseView& rows) &&;

 private:
  compute::Device* device_;
  compute::Array<float> loadings_;
  compute::Array<float> offsets_;
  compute::Array<const std::int32_t> groups_;
  compute::Result<> scores_;
};

/// x -> (x - centre) * loadings
Projection about(compute::Device& device, const std::vector<float>& centre,
                 compute::Matrix loadings);

compute::Matrix project(compute::Device& device, const compute::SparseRows& rows,
                        const Projection& projection);

}  // namespace priorgraph::features
