#pragma once

#include <optional>
#include <vector>

#include "file.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::io {

struct Entry {
  std::int32_t cell;
  std::int32_t feature;
  float value;
};

/// Takes a matrix's entries in any order and gives them back by cell. What does not fit the memory
/// budget goes to a temporary file.
class EntryStore {
 public:
  explicit EntryStore(Index budget_bytes = Index{256} << 20) : budget_bytes_(budget_bytes) {}

  void add(std::vector<Entry> entries);
  /// Call it after the last add().
  void finish();
  /// A cell's entries are in the order in which they were added.
  compute::SparseRows read(Range cells, Index features) const;

 private:
  /// Some entries of a run of cells, sorted by cell.
  struct Piece {
    Range cells;
    /// Empty once the piece is in the file.
    compute::SparseRows rows;
    Index entries = 0;
    Index file_offset = -1;
  };
  using Batch = std::vector<std::vector<Entry>>;

  static Piece sort_by_cell(const Batch& batch);
  void keep(Piece piece);
  compute::SparseRows slice(const Piece& piece, Range cells) const;

  Index budget_bytes_;
  std::vector<Batch> batches_{1};
  Index entries_in_last_batch_ = 0;
  std::vector<Piece> pieces_;
  std::optional<File> file_;
  Index file_bytes_ = 0;
};

}  // namespace priorgraph::io
