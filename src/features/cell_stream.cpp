#include "priorgraph/features/cell_stream.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "normalise.hpp"

namespace priorgraph::features {
namespace {

using compute::SparseRows;

// Wanted cells this close are read in one go, as they tend to share compressed chunks.
constexpr Index kLongestGap = 64;

class FileStream final : public Cells::Stream {
 public:
  FileStream(std::span<const Dataset> datasets, const std::vector<Range>& own,
             const SharedGenes& shared, const StreamOptions& options)
      : datasets_(datasets.begin(), datasets.end()),
        genes_(shared.genes().size()),
        block_entries_(options.block_entries),
        cache_room_(options.cache_bytes) {
    Index first_row = 0;
    double entries = 0;
    for (std::size_t file = 0; file < datasets.size(); ++file) {
      const Dataset& dataset = datasets[file];
      gene_of_feature_.push_back(shared.gene_of_feature.at(dataset.source.get()));
      dataset.source->expect(own[file]);
      entries += dataset.entries_per_cell * own[file].size();
      const Index step = cells_per_block(dataset.entries_per_cell, block_entries_);
      for (Index cell = own[file].begin; cell < own[file].end; cell += step) {
        const Index cells = std::min(step, own[file].end - cell);
        blocks_.push_back({file, cell, {first_row, first_row + cells}});
        first_row += cells;
      }
    }
    fits_cache_ = entries * kEntryBytes <= options.cache_bytes;
  }

  void visit(std::span<const Index> rows, const Cells::Visitor& visitor) const override {
    Index delivered = 0;
    const auto deliver = [&](const SparseRows& block) {
      if (block.rows() > 0) visitor(delivered, block);
      delivered += block.rows();
    };
    // Small selections are collected, so that the visitor has enough work for its threads.
    SparseRows collected{.columns = genes_};
    const auto deliver_collected = [&] { deliver(std::exchange(collected, {.columns = genes_})); };
    for (Block& block : blocks_) {
      const auto wanted = rows.first(std::ranges::lower_bound(rows, block.rows.end) - rows.begin());
      rows = rows.subspan(wanted.size());
      if (std::ssize(wanted) == block.rows.size()) {
        deliver_collected();
        deliver(*whole(block));
      } else if (!wanted.empty()) {
        collect(block, wanted, collected);
        if (collected.rows() >= block.rows.size() / 2) deliver_collected();
      }
    }
    deliver_collected();
  }

 private:
  static constexpr Index kEntryBytes = sizeof(std::int32_t) + sizeof(float);

  struct Block {
    std::size_t file;
    Index first_cell;
    Range rows;
    std::shared_ptr<const SparseRows> cached;
  };

  SparseRows read_stored(const Block& block, Range rows) const {
    const Index first = block.first_cell + rows.begin - block.rows.begin;
    return read_checked(datasets_[block.file], {first, first + rows.size()});
  }

  void normalise_rows(const Block& block, SparseRows& rows) const {
    normalise(rows, log_of_base(datasets_[block.file].values.scale), gene_of_feature_[block.file],
              genes_);
  }

  std::shared_ptr<const SparseRows> whole(Block& block) const {
    if (block.cached) return block.cached;
    auto rows = std::make_shared<SparseRows>(read_stored(block, block.rows));
    normalise_rows(block, *rows);
    if (2 * rows->values.size() < rows->values.capacity()) {
      rows->indices.shrink_to_fit();
      rows->values.shrink_to_fit();
    }
    if (const Index bytes = rows->values.capacity() * kEntryBytes; bytes <= cache_room_) {
      cache_room_ -= bytes;
      block.cached = rows;
    }
    return rows;
  }

  void collect(Block& block, std::span<const Index> wanted, SparseRows& collected) const {
    const auto append = [](const SparseRows& from, Index first_row, std::span<const Index> rows,
                           SparseRows& to) {
      for (const Index row : rows) to.append_rows(from, {row - first_row, row - first_row + 1});
    };
    if (block.cached || fits_cache_)
      return append(*whole(block), block.rows.begin, wanted, collected);
    SparseRows picked;
    while (!wanted.empty()) {
      std::size_t count = 1;
      while (count < wanted.size() && wanted[count] - wanted[count - 1] <= kLongestGap) ++count;
      append(read_stored(block, {wanted[0], wanted[count - 1] + 1}), wanted[0], wanted.first(count),
             picked);
      wanted = wanted.subspan(count);
    }
    normalise_rows(block, picked);
    collected.append_rows(picked, {0, picked.rows()});
  }

  std::vector<Dataset> datasets_;
  std::vector<std::vector<std::int32_t>> gene_of_feature_;
  Index genes_;
  Index block_entries_;
  bool fits_cache_ = false;
  mutable std::vector<Block> blocks_;
  mutable Index cache_room_;
};

}  // namespace

Cells stream_cells(const parallel::Comm& comm, std::span<const Dataset> datasets,
                   const SharedGenes& shared, const StreamOptions& options) {
  const Range share = comm.share(total_cells(datasets));
  std::vector<Index> ids(share.size());
  std::iota(ids.begin(), ids.end(), share.begin);
  return {std::make_shared<FileStream>(datasets, own_cells(comm, datasets), shared, options),
          shared.genes(), std::move(ids)};
}

}  // namespace priorgraph::features
