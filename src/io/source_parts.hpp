#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "entry_store.hpp"
#include "priorgraph/io/cell_source.hpp"

namespace priorgraph::io {

/// The values of a CellSource.
class MatrixReader {
 public:
  virtual ~MatrixReader() = default;

  virtual Index cell_count() const = 0;
  virtual Index feature_count() const = 0;
  virtual compute::SparseRows read(Range cells) = 0;
  virtual void expect(Range /*cells*/) {}
};

/// A matrix that is not stored by cell, so that reading any cell takes a scan of all of it.
class ScannedMatrix : public MatrixReader {
 public:
  compute::SparseRows read(Range cells) final;
  void expect(Range cells) final { expected_ = cells; }

 protected:
  /// Adds the entries of `cells` to `store`.
  virtual void scan(Range cells, EntryStore& store) = 0;
  /// For a scan that was made while opening the file.
  void adopt(Range cells, EntryStore store);

 private:
  Range expected_;
  Range held_;
  std::optional<EntryStore> store_;
};

/// The cell table of a CellSource.
struct CellTable {
  Index rows = 0;
  std::function<std::vector<std::string>(Range)> names;
  std::vector<std::string> titles;
  std::function<std::vector<std::string>(const std::string& title, Range)> column;
};

/// A table that has names only.
CellTable table_of_names(std::vector<std::string> names);

/// Throws InputError if a matrix of this shape is empty or past the limits.
void require_within_limits(const std::string& path, Index cells, Index features);

/// Joins the parts, after checking that their sizes agree.
std::shared_ptr<const CellSource> make_source(const std::string& path,
                                              std::unique_ptr<MatrixReader> matrix,
                                              FeatureTable features, CellTable cells);

}  // namespace priorgraph::io
