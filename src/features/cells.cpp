#include "priorgraph/features/cells.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

using compute::SparseRows;

class HeldRows final : public Cells::Stream {
 public:
  explicit HeldRows(SparseRows rows) : rows_(std::make_shared<SparseRows>(std::move(rows))) {}

  Cells::Block read_first(std::span<const Index> rows) const override {
    return Cells::Block::from_normalised(rows_, 0, rows);
  }

 private:
  std::shared_ptr<const SparseRows> rows_;
};

}  // namespace

Cells::Block Cells::Block::from_normalised(std::shared_ptr<const SparseRows> all, Index first_row,
                                           std::span<const Index> rows) {
  constexpr std::size_t kMostCopied = 1024;
  if (std::ssize(rows) == all->rows()) return {std::move(all)};
  std::vector<Index> within;
  for (const Index row : rows.first(std::min(rows.size(), kMostCopied)))
    within.push_back(row - first_row);
  return {std::make_shared<SparseRows>(compute::select_rows(*all, within))};
}

Cells::Cells(std::shared_ptr<const Stream> stream, std::vector<std::string> genes,
             std::vector<Index> ids)
    : stream_(std::move(stream)),
      genes_(std::make_shared<std::vector<std::string>>(std::move(genes))),
      ids_(std::move(ids)),
      rows_(ids_.size()) {
  std::iota(rows_.begin(), rows_.end(), 0);
}

Cells Cells::in_memory(SparseRows rows, std::vector<std::string> genes, std::vector<Index> ids) {
  return {std::make_shared<HeldRows>(std::move(rows)), std::move(genes), std::move(ids)};
}

void Cells::read_ahead(const std::function<void(Index, Block)>& use) const {
  Block next;
  const auto read_from = [&](Index first) {
    if (first < count()) next = stream_->read_first(std::span(rows_).subspan(first));
  };
  read_from(0);
  for (Index first = 0; first < count();) {
    Block block = std::exchange(next, {});
    const Index end = first + (block.normalised ? *block.normalised : block.stored).rows();
    parallel::run_together([&] { read_from(end); }, [&] { use(first, std::move(block)); });
    first = end;
  }
}

void Cells::for_each_block(const Visitor& visitor) const {
  read_ahead([&](Index first, Block block) {
    if (block.normalised) return visitor(first, *block.normalised);
    visitor(first, compute::normalise(std::move(block.stored), block.how));
  });
}

void Cells::for_each_block(compute::Device& device, const DeviceVisitor& visitor) const {
  read_ahead([&](Index first, Block block) {
    visitor(first, block.normalised ? compute::lend(device, *block.normalised)
                                    : device.normalise(std::move(block.stored), block.how));
  });
}

SparseRows Cells::read() const {
  SparseRows all{.columns = std::ssize(genes())};
  for_each_block([&](Index first, const SparseRows& block) {
    // Going by the cells so far, so that the rows are seldom moved.
    const Index entries = all.entries() + block.entries();
    if (entries > static_cast<Index>(all.values.capacity()))
      all.reserve(std::llround(1.2 * entries * count() / (first + block.rows())));
    all.append_rows(block, {0, block.rows()});
  });
  return all;
}

Cells Cells::subset(std::span<const Index> rows) const {
  Cells chosen(stream_, {}, compute::select_rows(ids_, rows));
  chosen.genes_ = genes_;
  chosen.rows_ = compute::select_rows(rows_, rows);
  return chosen;
}

}  // namespace priorgraph::features
