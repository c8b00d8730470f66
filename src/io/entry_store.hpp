#pragma once

#include <array>
#include <optional>
#include <span>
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
///
/// Entries are appended to the bucket of their cell, and sorted only when it is read. Both steps
/// then write to few places at a time, which stay in the cache.
class EntryStore {
 public:
  explicit EntryStore(Index budget_bytes = Index{256} << 20) : budget_bytes_(budget_bytes) {}

  void add(std::span<const Entry> entries);
  /// Adds the entries of `cells`, from rows that are the features from `first_feature` on.
  void add_features(const compute::SparseRows& features, Index first_feature, Range cells);
  /// A cell's entries are in the order in which they were added.
  compute::SparseRows read(Range cells, Index features) const;

 private:
  static constexpr Index kBucketCells = 256;

  struct Bucket {
    void push(Entry entry);

    std::vector<std::uint32_t> words;
    /// The byte ranges in the file of the words that came before.
    std::vector<Range> spilled;
    std::array<Index, kBucketCells> counts{};
  };

  void keep_budget(Index added_entries);
  void unpack(Index bucket, Range cells, compute::SparseRows& rows) const;

  Index budget_bytes_;
  Index unchecked_entries_ = 0;
  std::vector<Bucket> buckets_;
  std::optional<File> file_;
  Index file_bytes_ = 0;
};

}  // namespace priorgraph::io
