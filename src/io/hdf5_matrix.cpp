#include "hdf5_matrix.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <fmt/core.h>

#include "hdf5_numbers.hpp"
#include "priorgraph/compute/concatenate.hpp"
#include "priorgraph/compute/vectorised.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io {
namespace {

using compute::SparseRows;

PRIORGRAPH_VECTORISED std::uint32_t largest_as_unsigned(std::span<const std::int32_t> indices) {
  std::uint32_t largest = 0;
  for (const std::int32_t index : indices) largest = std::max<std::uint32_t>(largest, index);
  return largest;
}

/// The three arrays of a compressed matrix, whose lines are cells (CSR) or features (CSC).
class CompressedLines {
 public:
  CompressedLines(const hdf5::Object& group, Index lines, Index line_length)
      : offsets_(group["indptr"]),
        indices_(group["indices"]),
        values_(group["data"]),
        lines_(lines),
        line_length_(line_length) {
    if (offsets_.dataset().length() != lines + 1) {
      offsets_.dataset().fail(fmt::format("has {} entries, but the matrix's shape calls for {}",
                                          offsets_.columns(), lines + 1));
    }
    const Index entries = values_.dataset().length();
    if (indices_.dataset().length() != entries)
      group.fail("has 'indices' and 'data' of different lengths");
    for (const auto* array : {&offsets_, &indices_, &values_}) array->dataset().require_stored();
    const Index first = offsets_.read_list<Index>({0, 1})[0];
    const Index last = offsets_.read_list<Index>({lines, lines + 1})[0];
    if (first != 0 || last != entries) {
      offsets_.dataset().fail(fmt::format(
          "runs from {} to {}, but 'data' has {} values; it is damaged or has overflowed 32 bits",
          first, last, entries));
    }
  }

  Index lines() const { return lines_; }
  Index line_length() const { return line_length_; }

  std::vector<Index> offsets(Range lines) const {
    std::vector<Index> offsets = offsets_.read_list<Index>({lines.begin, lines.end + 1});
    if (offsets.front() < 0 || offsets.back() > values_.columns() ||
        !std::ranges::is_sorted(offsets)) {
      offsets_.dataset().fail("decreases; it is damaged or has overflowed 32 bits");
    }
    // Repeated entries are legal, but not without end.
    const auto too_long = [&](Index from, Index to) { return to - from > 16 * line_length_; };
    if (std::ranges::adjacent_find(offsets, too_long) != offsets.end()) {
      offsets_.dataset().fail("gives a row far more values than the matrix's shape has room for");
    }
    return offsets;
  }

  SparseRows read(Range lines) const {
    SparseRows rows{.columns = line_length_, .offsets = offsets(lines)};
    const Range entries{rows.offsets.front(), rows.offsets.back()};
    for (Index& offset : rows.offsets) offset -= entries.begin;
    // Clearing fresh memory is a good part of the work, so both arrays are cleared at once.
    parallel::for_each(2, [&](Index array) {
      array == 0 ? rows.indices.resize(entries.size()) : rows.values.resize(entries.size());
    });
    indices_.read({0, 1}, entries, rows.indices.data());
    require_in_range(rows.indices);
    values_.read({0, 1}, entries, rows.values.data());
    return rows;
  }

 private:
  void require_in_range(const std::vector<std::int32_t>& indices) const {
    const auto limit = static_cast<std::uint32_t>(line_length_);
    parallel::for_blocks(indices.size(), Index{1} << 18, [&](Range run) {
      if (largest_as_unsigned(std::span(indices).subspan(run.begin, run.size())) >= limit)
        indices_.dataset().fail("points outside the matrix's shape");
    });
  }

  hdf5::Numbers offsets_;
  hdf5::Numbers indices_;
  hdf5::Numbers values_;
  Index lines_;
  Index line_length_;
};

class CompressedByCell final : public MatrixReader {
 public:
  explicit CompressedByCell(CompressedLines lines) : lines_(std::move(lines)) {}

  Index cell_count() const override { return lines_.lines(); }
  Index feature_count() const override { return lines_.line_length(); }
  SparseRows read(Range cells) override { return lines_.read(cells); }

 private:
  CompressedLines lines_;
};

class CompressedByFeature final : public ScannedMatrix {
 public:
  explicit CompressedByFeature(CompressedLines lines) : lines_(std::move(lines)) {}

  Index cell_count() const override { return lines_.line_length(); }
  Index feature_count() const override { return lines_.lines(); }

 private:
  void scan(Range cells, EntryStore& store) override {
    constexpr Index kEntriesAtOnce = Index{1} << 21;
    const std::vector<Index> offsets = lines_.offsets({0, feature_count()});
    for (Index first = 0, last = 0; first < feature_count(); first = last) {
      while (last < feature_count() && offsets[last] - offsets[first] < kEntriesAtOnce) ++last;
      store.add_features(lines_.read({first, last}), first, cells);
    }
  }

  CompressedLines lines_;
};

class DenseMatrix final : public MatrixReader {
 public:
  DenseMatrix(const hdf5::Object& dataset, Major major)
      : numbers_(dataset), by_cell_(major == Major::cell) {}

  Index cell_count() const override { return by_cell_ ? numbers_.rows() : numbers_.columns(); }
  Index feature_count() const override { return by_cell_ ? numbers_.columns() : numbers_.rows(); }

  SparseRows read(Range cells) override {
    constexpr Index kValuesAtOnce = Index{1} << 22;
    const Range features{0, feature_count()};
    const Index step = std::max<Index>(1, kValuesAtOnce / features.size());
    std::vector<SparseRows> runs;
    for (Index first = cells.begin; first < cells.end; first += step) {
      const Range part{first, std::min(cells.end, first + step)};
      box_.resize(std::max<Index>(box_.size(), part.size() * features.size()));
      numbers_.read(by_cell_ ? part : features, by_cell_ ? features : part, box_.data());
      const std::size_t earlier = runs.size();
      runs.resize(earlier + (part.size() + kCellsPerTask - 1) / kCellsPerTask);
      parallel::for_blocks(part.size(), kCellsPerTask, [&](Range run) {
        runs[earlier + run.begin / kCellsPerTask] = non_zeros(part.size(), run);
      });
    }
    return compute::concatenate(std::move(runs), features.size());
  }

 private:
  /// Where cells are columns, these share each cache line.
  static constexpr Index kCellsPerTask = 16;

  /// The non-zeros of a few of the `cells` in the box.
  SparseRows non_zeros(Index cells, Range run) const {
    constexpr Index kTileFeatures = 128;
    const Index features = feature_count();
    const Index cell_step = by_cell_ ? features : 1;
    const Index feature_step = by_cell_ ? 1 : cells;
    const auto found = std::make_unique_for_overwrite<std::int32_t[]>(run.size() * features);
    const auto values = std::make_unique_for_overwrite<float[]>(run.size() * features);
    std::array<Index, kCellsPerTask> counts{};
    for (Index first = 0; first < features; first += kTileFeatures) {
      const Index last = std::min(features, first + kTileFeatures);
      for (Index i = 0; i < run.size(); ++i) {
        const float* from = &box_[(run.begin + i) * cell_step];
        Index at = i * features + counts[i];
        for (Index feature = first; feature < last; ++feature) {
          const float value = from[feature * feature_step];
          found[at] = static_cast<std::int32_t>(feature);
          values[at] = value;
          at += std::bit_cast<std::uint32_t>(value) != 0 ? 1 : 0;
        }
        counts[i] = at - i * features;
      }
    }
    SparseRows rows;
    for (Index i = 0; i < run.size(); ++i) {
      rows.indices.insert(rows.indices.end(), &found[i * features],
                          &found[i * features] + counts[i]);
      rows.values.insert(rows.values.end(), &values[i * features],
                         &values[i * features] + counts[i]);
      rows.end_row();
    }
    return rows;
  }

  hdf5::Numbers numbers_;
  bool by_cell_;
  std::vector<float> box_;
};

}  // namespace

std::unique_ptr<MatrixReader> open_compressed_matrix(const hdf5::Object& group, Major major,
                                                     Index cells, Index features) {
  require_within_limits(group.path(), cells, features);
  if (major == Major::cell) {
    return std::make_unique<CompressedByCell>(CompressedLines(group, cells, features));
  }
  return std::make_unique<CompressedByFeature>(CompressedLines(group, features, cells));
}

std::unique_ptr<MatrixReader> open_dense_matrix(const hdf5::Object& dataset, Major major) {
  if (dataset.shape().size() != 2) dataset.fail("is not a matrix");
  auto matrix = std::make_unique<DenseMatrix>(dataset, major);
  require_within_limits(dataset.path(), matrix->cell_count(), matrix->feature_count());
  return matrix;
}

}  // namespace priorgraph::io
