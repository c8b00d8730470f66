#include "source_parts.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/io/cell_file.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

class JoinedSource final : public CellSource {
 public:
  JoinedSource(std::string path, std::unique_ptr<MatrixReader> matrix, FeatureTable features,
               CellTable cells)
      : path_(std::move(path)),
        matrix_(std::move(matrix)),
        features_(std::move(features)),
        cells_(std::move(cells)) {}

  Index cell_count() const override { return cells_.rows; }
  const FeatureTable& features() const override { return features_; }
  compute::SparseRows read(Range cells) const override {
    if (cells.size() == 0) return {.columns = matrix_->feature_count()};
    return matrix_->read(cells);
  }
  void expect(Range cells) const override { matrix_->expect(cells); }
  std::vector<std::string> cell_names(Range cells) const override { return cells_.names(cells); }
  std::vector<std::string> column_titles() const override { return cells_.titles; }
  std::vector<std::string> column(const std::string& title, Range cells) const override {
    if (std::ranges::find(cells_.titles, title) == cells_.titles.end()) {
      throw InputError(path_, "has no cell column " + in_quotes(title));
    }
    return cells_.column(title, cells);
  }

 private:
  std::string path_;
  std::unique_ptr<MatrixReader> matrix_;
  FeatureTable features_;
  CellTable cells_;
};

bool covers(Range outer, Range inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

}  // namespace

compute::SparseRows ScannedMatrix::read(Range cells) {
  if (!store_ || !covers(held_, cells)) {
    store_.reset();
    const Range wanted = covers(expected_, cells) ? expected_ : Range{0, cell_count()};
    EntryStore store;
    scan(wanted, store);
    adopt(wanted, std::move(store));
  }
  return store_.value().read(cells, feature_count());
}

void ScannedMatrix::adopt(Range cells, EntryStore store) {
  store_.emplace(std::move(store));
  held_ = cells;
}

CellTable table_of_names(std::vector<std::string> names) {
  const Index rows = names.size();
  return {.rows = rows, .names = [names = std::move(names)](Range cells) {
            return std::vector(names.begin() + cells.begin, names.begin() + cells.end);
          }};
}

void require_within_limits(const std::string& path, Index cells, Index features) {
  if (cells <= 0 || features <= 0) {
    throw InputError(path,
                     fmt::format("the matrix is empty: {} cells by {} genes", cells, features));
  }
  if (cells > kMaxCells || features > kMaxFeatures) {
    throw InputError(path, fmt::format("declares {} cells by {} genes, past the limit of {} by {}",
                                       cells, features, kMaxCells, kMaxFeatures));
  }
}

std::shared_ptr<const CellSource> make_source(const std::string& path,
                                              std::unique_ptr<MatrixReader> matrix,
                                              FeatureTable features, CellTable cells) {
  const auto require_names = [&](Index names, Index wanted, const char* what) {
    if (names == wanted) return;
    throw InputError(path,
                     fmt::format("the matrix has {} {}, but {} are named", wanted, what, names));
  };
  require_within_limits(path, matrix->cell_count(), matrix->feature_count());
  require_names(cells.rows, matrix->cell_count(), "cells");
  for (const NameColumn& naming : features.namings) {
    require_names(naming.names.size(), matrix->feature_count(), "genes");
  }
  for (const auto* column : {&features.kinds, &features.genomes}) {
    if (!column->empty()) require_names(column->size(), matrix->feature_count(), "genes");
  }
  return std::make_shared<JoinedSource>(path, std::move(matrix), std::move(features),
                                        std::move(cells));
}

}  // namespace priorgraph::io
