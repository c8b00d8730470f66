#pragma once

#include <string>
#include <vector>

#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::io {

/// One way in which a file names its features, such as symbols or Ensembl ids.
struct NameColumn {
  std::string title;
  std::vector<std::string> names;
  bool operator==(const NameColumn&) const = default;
};

/// The columns of a matrix.
struct FeatureTable {
  /// The file's main names first.
  std::vector<NameColumn> namings;
  /// Such as "Gene Expression" or "Antibody Capture"; empty if the file does not say.
  std::vector<std::string> kinds;
  /// Such as "GRCh38"; empty if the file does not say.
  std::vector<std::string> genomes;
};

/// A cells-by-features matrix, as stored, that can be read in blocks, in any order and again.
/// Reads are rank-local, made from the main thread, and throw InputError on a damaged file.
class CellSource {
 public:
  virtual ~CellSource() = default;

  virtual Index cell_count() const = 0;
  virtual const FeatureTable& features() const = 0;
  /// Indices are in range, but may be unsorted or repeated.
  virtual compute::SparseRows read(Range cells) const = 0;
  /// Announces the cells that this rank will read. A file that is not stored by cell is scanned
  /// once and only these are kept; a read outside them costs another scan.
  virtual void expect(Range cells) const = 0;
  virtual std::vector<std::string> cell_names(Range cells) const = 0;

  /// The columns of the file's cell table.
  virtual std::vector<std::string> column_titles() const = 0;
  /// One of them as text, with "" for a missing value.
  virtual std::vector<std::string> column(const std::string& title, Range cells) const = 0;
};

}  // namespace priorgraph::io
