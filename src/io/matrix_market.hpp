#pragma once

#include <string>

#include "source_parts.hpp"

namespace priorgraph::io {

/// A MatrixMarket file of coordinates.
class MatrixMarket final : public ScannedMatrix {
 public:
  /// Reads the header. Rows are features, as 10x writes them, until transpose() is called.
  explicit MatrixMarket(std::string path);

  void transpose() { cells_in_rows_ = !cells_in_rows_; }
  Index cell_count() const override { return cells_in_rows_ ? rows_ : columns_; }
  Index feature_count() const override { return cells_in_rows_ ? columns_ : rows_; }

 private:
  void scan(Range cells, EntryStore& store) override;

  std::string path_;
  Index rows_ = 0;
  Index columns_ = 0;
  Index entries_ = 0;
  Index header_bytes_ = 0;
  Index header_lines_ = 0;
  bool cells_in_rows_ = false;
};

}  // namespace priorgraph::io
