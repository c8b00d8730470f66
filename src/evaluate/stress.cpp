#include "priorgraph/evaluate/stress.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace priorgraph::evaluate {
namespace {

using compute::Key;

// Moves a random `count` of the items to the front.
template <class T>
std::span<T> draw(std::vector<T>& items, Index count, Key seed) {
  std::ranges::sort(items, {}, [&](T item) { return compute::mix(seed, item); });
  return std::span(items).first(count);
}

class Zeroed final : public features::Cells::Stream {
 public:
  Zeroed(features::Cells cells, const StressOptions& options, Key seed)
      : cells_(std::move(cells)), seed_(seed), new_gene_(cells_.genes().size()) {
    std::iota(new_gene_.begin(), new_gene_.end(), 0);
    if (options.zero_unit == "values") {
      value_share_ = options.zero_share;
      return;
    }
    std::vector<std::int32_t> genes = new_gene_;
    for (const auto gene : draw(genes, std::lround(options.zero_share * genes.size()), seed)) {
      new_gene_[gene] = -1;
    }
  }

  features::Cells::Block read_first(std::span<const Index> rows) const override {
    constexpr std::size_t kBlockRows = 2048;
    const features::Cells chosen = cells_.subset(rows.first(std::min(rows.size(), kBlockRows)));
    compute::SparseRows block = chosen.read();
    for (Index i = 0; i < block.rows(); ++i) {
      const Key cell = compute::mix(seed_, chosen.ids()[i]);
      for (Index at = block.offsets[i]; at < block.offsets[i + 1]; ++at) {
        if (compute::uniform(compute::mix(cell + block.indices[at])) < value_share_)
          block.values[at] = 0;
      }
    }
    return {.stored = std::move(block), .how = {1, new_gene_, std::ssize(new_gene_)}};
  }

 private:
  features::Cells cells_;
  Key seed_;
  std::vector<std::int32_t> new_gene_;
  double value_share_ = 0;
};

}  // namespace

features::Cells with_zeros(const features::Cells& cells, const StressOptions& options, Key seed) {
  if (options.zero_share == 0) return cells;
  return {std::make_shared<Zeroed>(cells, options, seed), cells.genes(), cells.ids()};
}

std::vector<Index> unbalanced(std::span<const Index> rows, std::span<const std::int32_t> labels,
                              Index types, double imbalance, Key seed) {
  std::vector<std::vector<Index>> rows_of(types);
  for (const Index row : rows) rows_of[labels[row]].push_back(row);
  std::erase_if(rows_of, [](const auto& of_type) { return of_type.empty(); });
  std::ranges::stable_sort(rows_of, std::greater{}, &std::vector<Index>::size);
  const double last = std::max<Index>(std::ssize(rows_of) - 1, 1);
  std::vector<Index> kept;
  for (Index place = 0; place < std::ssize(rows_of); ++place) {
    const Index count = std::ceil(rows_of[place].size() / std::pow(imbalance, place / last));
    const std::span<Index> drawn = draw(rows_of[place], count, seed);
    kept.insert(kept.end(), drawn.begin(), drawn.end());
  }
  std::ranges::sort(kept);
  return kept;
}

}  // namespace priorgraph::evaluate
