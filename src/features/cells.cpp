#include "priorgraph/features/cells.hpp"

#include <algorithm>
#include <numeric>

#include "normalise.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::features {
namespace {

class HeldRows final : public Cells::Stream {
 public:
  explicit HeldRows(compute::SparseRows rows) : rows_(std::move(rows)) {}

  void visit(std::span<const Index> rows, const Cells::Visitor& visitor) const override {
    constexpr Index kBlockRows = 4096;
    const Index count = rows.size();
    if (count == rows_.rows() && count <= kBlockRows) return visitor(0, rows_);
    for (Index first = 0; first < count; first += kBlockRows) {
      visitor(first, compute::select_rows(
                         rows_, rows.subspan(first, std::min(kBlockRows, count - first))));
    }
  }

 private:
  compute::SparseRows rows_;
};

}  // namespace

Cells::Cells(std::shared_ptr<const Stream> stream, std::vector<std::string> genes,
             std::vector<Index> ids)
    : stream_(std::move(stream)),
      genes_(std::move(genes)),
      ids_(std::move(ids)),
      rows_(ids_.size()) {
  std::iota(rows_.begin(), rows_.end(), 0);
}

Cells Cells::in_memory(compute::SparseRows rows, std::vector<std::string> genes,
                       std::vector<Index> ids) {
  return {std::make_shared<HeldRows>(std::move(rows)), std::move(genes), std::move(ids)};
}

void Cells::for_each_block(const Visitor& visitor) const {
  if (!rows_.empty()) stream_->visit(rows_, visitor);
}

Cells Cells::subset(std::span<const Index> rows) const {
  Cells chosen(stream_, genes_, {});
  for (const Index row : rows) {
    chosen.ids_.push_back(ids_[row]);
    chosen.rows_.push_back(rows_[row]);
  }
  return chosen;
}

compute::SparseRows restrict_genes(const compute::SparseRows& rows,
                                   std::span<const std::int32_t> new_gene, Index genes) {
  compute::SparseRows restricted = rows;
  normalise(restricted, 1, new_gene, genes);
  return restricted;
}

}  // namespace priorgraph::features
