#pragma once

#include <string>
#include <vector>

#include "hdf5.hpp"
#include "source_parts.hpp"

namespace priorgraph::io {

/// A table in HDF5: an AnnData data frame of any version, or a plain group of equally long lists,
/// as in loom and 10x files.
class Frame {
 public:
  /// Where the file does not mark an index, the first of `index_candidates` that is present serves.
  /// With none, rows are named by their numbers.
  explicit Frame(hdf5::Object table, const std::vector<std::string>& index_candidates = {},
                 Index unnamed_rows = 0);

  Index rows() const { return rows_; }
  /// Empty where rows are named by their numbers.
  const std::string& index_title() const { return index_; }
  /// Without the index.
  const std::vector<std::string>& titles() const { return titles_; }

  std::vector<std::string> names(Range rows) const;
  /// With "" for a missing value.
  std::vector<std::string> column(const std::string& title, Range rows) const;
  bool holds_text(const std::string& title) const;

  CellTable cell_table() const;
  /// The index, the other columns that could name genes, and those that give kind and genome.
  FeatureTable feature_table() const;

 private:
  void list_members();
  void list_children(const std::vector<std::string>& index_candidates);

  hdf5::Object table_;
  std::string index_;
  std::vector<std::string> titles_;
  Index rows_ = 0;
};

}  // namespace priorgraph::io
