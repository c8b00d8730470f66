#include "entry_store.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io {
namespace {

// Large enough that a piece's offsets, one a cell, stay small beside its entries.
constexpr Index kPieceEntries = Index{1} << 21;
constexpr int kMostPiecesAtOnce = 8;

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::vector<T> read_back(const File& file, Index array_offset, Range part) {
  std::vector<T> values(part.size());
  const std::span bytes(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  if (file.read_at(array_offset + part.begin * sizeof(T), bytes) != std::ssize(bytes)) {
    throw std::runtime_error(file.path() + ": was cut short");
  }
  return values;
}

}  // namespace

void EntryStore::add(std::vector<Entry> entries) {
  if (entries.empty()) return;
  entries_in_last_batch_ += std::ssize(entries);
  batches_.back().push_back(std::move(entries));
  if (entries_in_last_batch_ < kPieceEntries) return;
  if (std::ssize(batches_) >= std::min(parallel::thread_count(), kMostPiecesAtOnce))
    return finish();
  batches_.emplace_back();
  entries_in_last_batch_ = 0;
}

void EntryStore::finish() {
  if (batches_.back().empty()) batches_.pop_back();
  std::vector<Piece> sorted(batches_.size());
  parallel::for_each(batches_.size(), [&](Index i) { sorted[i] = sort_by_cell(batches_[i]); });
  batches_.assign(1, {});
  entries_in_last_batch_ = 0;
  for (Piece& piece : sorted) keep(std::move(piece));
}

EntryStore::Piece EntryStore::sort_by_cell(const Batch& batch) {
  const auto for_each_entry = [&](auto visit) {
    for (const auto& entries : batch) std::ranges::for_each(entries, visit);
  };
  std::int32_t first = std::numeric_limits<std::int32_t>::max();
  std::int32_t last = 0;
  for_each_entry([&](const Entry& entry) {
    first = std::min(first, entry.cell);
    last = std::max(last, entry.cell);
  });
  Piece piece{.cells = {first, Index{last} + 1}};
  compute::SparseRows& rows = piece.rows;
  // Counted two places on, so that filling in leaves each row's end in its place.
  rows.offsets.assign(piece.cells.size() + 2, 0);
  for_each_entry([&](const Entry& entry) { ++rows.offsets[entry.cell - first + 2]; });
  std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
  piece.entries = rows.offsets.back();
  rows.indices.resize(piece.entries);
  rows.values.resize(piece.entries);
  for_each_entry([&](const Entry& entry) {
    const Index at = rows.offsets[entry.cell - first + 1]++;
    rows.indices[at] = entry.feature;
    rows.values[at] = entry.value;
  });
  rows.offsets.pop_back();
  return piece;
}

void EntryStore::keep(Piece piece) {
  const compute::SparseRows& rows = piece.rows;
  const std::array arrays{bytes_of(rows.offsets), bytes_of(rows.indices), bytes_of(rows.values)};
  const Index bytes = arrays[0].size() + arrays[1].size() + arrays[2].size();
  if (bytes <= budget_bytes_) {
    budget_bytes_ -= bytes;
  } else {
    if (!file_) file_.emplace(File::temporary());
    for (const std::string_view array : arrays) file_->append(array);
    piece.file_offset = file_bytes_;
    file_bytes_ += bytes;
    piece.rows = {};
  }
  pieces_.push_back(std::move(piece));
}

compute::SparseRows EntryStore::slice(const Piece& piece, Range cells) const {
  const Range local{cells.begin - piece.cells.begin, cells.end - piece.cells.begin};
  compute::SparseRows rows;
  if (piece.file_offset < 0 || !file_) {
    rows.append_rows(piece.rows, local);
    return rows;
  }
  const Index indices_at = piece.file_offset + (piece.cells.size() + 1) * sizeof(Index);
  const Index values_at = indices_at + piece.entries * sizeof(std::int32_t);
  rows.offsets = read_back<Index>(*file_, piece.file_offset, {local.begin, local.end + 1});
  const Range entries{rows.offsets.front(), rows.offsets.back()};
  for (Index& offset : rows.offsets) offset -= entries.begin;
  rows.indices = read_back<std::int32_t>(*file_, indices_at, entries);
  rows.values = read_back<float>(*file_, values_at, entries);
  return rows;
}

compute::SparseRows EntryStore::read(Range cells, Index features) const {
  std::vector<Piece> parts;
  std::vector<const Piece*> origins;
  for (const Piece& piece : pieces_) {
    const Range common{std::max(cells.begin, piece.cells.begin),
                       std::min(cells.end, piece.cells.end)};
    if (common.size() <= 0) continue;
    parts.push_back({.cells = common});
    origins.push_back(&piece);
  }
  parallel::for_each(parts.size(),
                     [&](Index i) { parts[i].rows = slice(*origins[i], parts[i].cells); });

  const auto for_each_part = [&](Index row, auto visit) {
    for (const Piece& part : parts) {
      if (part.cells.contains(cells.begin + row))
        visit(part.rows, cells.begin + row - part.cells.begin);
    }
  };
  compute::SparseRows rows{.columns = features};
  for (Index row = 0; row < cells.size(); ++row) {
    rows.offsets.push_back(rows.entries());
    for_each_part(
        row, [&](const auto& part, Index i) { rows.offsets.back() += part.row_values(i).size(); });
  }
  rows.indices.resize(rows.entries());
  rows.values.resize(rows.entries());
  parallel::for_blocks(cells.size(), 64, [&](Range run) {
    for (Index row = run.begin; row < run.end; ++row) {
      Index at = rows.offsets[row];
      for_each_part(row, [&](const auto& part, Index i) {
        std::ranges::copy(part.row_indices(i), rows.indices.begin() + at);
        std::ranges::copy(part.row_values(i), rows.values.begin() + at);
        at += part.row_values(i).size();
      });
    }
  });
  return rows;
}

}  // namespace priorgraph::io
