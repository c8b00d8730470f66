#include "priorgraph/features/type_statistics.hpp"

#include "priorgraph/features/group_sums.hpp"
#include "priorgraph/features/sampling.hpp"

namespace priorgraph::features {

Survey survey_cells(compute::Device& device, const Cells& cells,
                    std::span<const std::int32_t> labels, Index types, parallel::Log& log) {
  GroupSums sums(device, labels, types, std::ssize(cells.genes()), compute::kMoments);
  std::vector<compute::Key> keys(cells.count());
  device.comm().agree([&] {
    cells.for_each_block(device, [&](Index first, const compute::SparseView& block) {
      sums.add(first, block);
      std::ranges::copy(cell_keys(device, block), keys.begin() + first);
      log.progress(first + block.rows, cells.count());
    });
  });
  const GroupMoments moments = std::move(sums).over_all_ranks();
  return {{moments.rows, moments.mean(compute::kCount), moments.mean(), moments.variance()},
          std::move(keys)};
}

}  // namespace priorgraph::features
