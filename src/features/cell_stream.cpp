#include "priorgraph/features/cell_stream.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace priorgraph::features {
namespace {

using compute::SparseRows;

// Wanted cells this close are read in one go, as they tend to share compressed chunks.
constexpr Index kLongestGap = 64;
constexpr Index kEntryBytes = sizeof(std::int32_t) + sizeof(float);

std::span<const Index> below(std::span<const Index> rows, Index end) {
  return rows.first(std::ranges::lower_bound(rows, end) - rows.begin());
}

// This rank's cells of one file, as some rows of the stream.
struct FilePart {
  Dataset dataset;
  std::vector<std::int32_t> gene_of_feature;
  Range rows;
  Index first_cell;
  Index block_rows;

  SparseRows read(Range some) const {
    const Index first = first_cell + some.begin - rows.begin;
    return read_checked(dataset, {first, first + some.size()});
  }

  SparseRows read(std::span<const Index> wanted) const {
    if (wanted.back() - wanted.front() < std::ssize(wanted))
      return read({wanted.front(), wanted.back() + 1});
    SparseRows picked;
    picked.reserve(static_cast<Index>(1.2 * dataset.entries_per_cell * wanted.size()));
    while (!wanted.empty()) {
      const auto near = below(wanted, wanted[0] + block_rows);
      std::size_t count = 1;
      while (count < near.size() && near[count] - near[count - 1] <= kLongestGap) ++count;
      const SparseRows run = read({near[0], near[count - 1] + 1});
      for (const Index row : near.first(count))
        picked.append_rows(run, {row - near[0], row - near[0] + 1});
      wanted = wanted.subspan(count);
    }
    return picked;
  }
};

class FileStream final : public Cells::Stream {
 public:
  FileStream(std::span<const Dataset> datasets, const std::vector<Range>& own,
             const SharedGenes& shared, const StreamOptions& options)
      : genes_(std::ssize(shared.genes())) {
    Index first_row = 0;
    double entries = 0;
    for (std::size_t file = 0; file < datasets.size(); ++file) {
      const Dataset& dataset = datasets[file];
      dataset.source->expect(own[file]);
      files_.push_back({dataset, shared.gene_of_feature.at(dataset.source.get()),
                        Range{first_row, first_row + own[file].size()}, own[file].begin,
                        cells_per_block(dataset.entries_per_cell, options.block_entries)});
      first_row += own[file].size();
      entries += dataset.entries_per_cell * own[file].size();
    }
    if (entries * kEntryBytes <= options.cache_bytes) cache_room_ = options.cache_bytes;
  }

  Cells::Block read_first(std::span<const Index> rows) const override {
    const FilePart& file = *std::ranges::find_if(
        files_, [&](const FilePart& part) { return part.rows.contains(rows[0]); });
    const compute::Normalisation how{log_of_base(file.dataset.values.scale), file.gene_of_feature,
                                     genes_};
    const Index first = rows[0] - (rows[0] - file.rows.begin) % file.block_rows;
    const Range block{first, std::min(first + file.block_rows, file.rows.end)};
    if (cache_room_ > 0 && !cache_.contains(first)) keep(first, normalise(file.read(block), how));
    if (cache_.contains(first))
      return Cells::Block::from_normalised(cache_.at(first), first, below(rows, block.end));
    rows = below(rows, file.rows.end);
    return {.stored = file.read(rows.first(std::min(std::ssize(rows), file.block_rows))),
            .how = how};
  }

 private:
  void keep(Index first_row, SparseRows rows) const {
    if (2 * rows.values.size() < rows.values.capacity()) {
      rows.indices.shrink_to_fit();
      rows.values.shrink_to_fit();
    }
    cache_room_ -= static_cast<Index>(rows.values.capacity()) * kEntryBytes;
    cache_[first_row] = std::make_shared<SparseRows>(std::move(rows));
  }

  std::vector<FilePart> files_;
  Index genes_;
  mutable std::map<Index, std::shared_ptr<const SparseRows>> cache_;
  mutable Index cache_room_ = 0;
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
