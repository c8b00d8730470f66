#pragma once

#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::compute {

Matrix select_rows(const Matrix& matrix, std::span<const Index> rows);
SparseRows select_rows(const SparseRows& matrix, std::span<const Index> rows);
Matrix select_columns(const Matrix& matrix, std::span<const Index> columns);
Matrix select_block(const Matrix& matrix, std::span<const Index> rows,
                    std::span<const Index> columns);

template <class T>
std::vector<T> select_rows(const std::vector<T>& column, std::span<const Index> rows) {
  std::vector<T> chosen;
  chosen.reserve(rows.size());
  for (const Index row : rows) chosen.push_back(column[row]);
  return chosen;
}

/// Keeps the columns whose entry in `new_column` is not negative, under that number.
SparseRows map_columns(const SparseRows& matrix, std::span<const std::int32_t> new_column,
                       Index columns);

Matrix join_columns(const Matrix& left, const Matrix& right);
Matrix column_range(const Matrix& matrix, Range columns);
/// Copies `rows` over the rows of `matrix` from `first` on.
void set_rows(Matrix& matrix, Index first, const Matrix& rows);
Matrix to_dense(const SparseRows& matrix);
Matrix transpose(const Matrix& matrix);
SparseRows transpose(const SparseRows& matrix);

/// Every rank's rows in rank order, on every rank. Collective; for bounded samples only.
Matrix gather_rows(const parallel::Comm& comm, const Matrix& mine);
SparseRows gather_rows(const parallel::Comm& comm, const SparseRows& mine);

}  // namespace priorgraph::compute
