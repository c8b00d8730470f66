#include "priorgraph/compute/rows.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute {

Matrix select_rows(const Matrix& matrix, std::span<const Index> rows) {
  Matrix chosen(rows.size(), matrix.columns);
  for (Index i = 0; i < chosen.rows; ++i) {
    std::ranges::copy(matrix.row(rows[i]), chosen.row(i).begin());
  }
  return chosen;
}

SparseRows select_rows(const SparseRows& matrix, std::span<const Index> rows) {
  SparseRows chosen{.columns = matrix.columns};
  Index entries = 0;
  for (const Index row : rows) entries += matrix.row_indices(row).size();
  chosen.indices.reserve(entries);
  chosen.values.reserve(entries);
  for (const Index row : rows) chosen.append_rows(matrix, {row, row + 1});
  return chosen;
}

Matrix select_columns(const Matrix& matrix, std::span<const Index> columns) {
  std::vector<Index> rows(matrix.rows);
  std::iota(rows.begin(), rows.end(), 0);
  return select_block(matrix, rows, columns);
}

Matrix select_block(const Matrix& matrix, std::span<const Index> rows,
                    std::span<const Index> columns) {
  Matrix chosen(rows.size(), columns.size());
  for (Index i = 0; i < chosen.rows; ++i) {
    for (Index j = 0; j < chosen.columns; ++j) chosen(i, j) = matrix(rows[i], columns[j]);
  }
  return chosen;
}

SparseRows map_columns(const SparseRows& matrix, std::span<const std::int32_t> new_column,
                       Index columns) {
  constexpr Index kGrain = 128;
  SparseRows mapped{.columns = columns, .offsets = std::vector<Index>(matrix.rows() + 1)};
  parallel::for_blocks(matrix.rows(), kGrain, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      Index kept = 0;
      for (const std::int32_t column : matrix.row_indices(i))
        kept += new_column[column] >= 0 ? 1 : 0;
      mapped.offsets[i + 1] = kept;
    }
  });
  std::partial_sum(mapped.offsets.begin(), mapped.offsets.end(), mapped.offsets.begin());
  mapped.indices.resize(mapped.entries());
  mapped.values.resize(mapped.entries());
  parallel::for_blocks(matrix.rows(), kGrain, [&](Range rows) {
    const Index end = mapped.offsets[rows.end];
    // Branch-free: every entry is written, and only a kept one advances.
    for (Index at = matrix.offsets[rows.begin], next = mapped.offsets[rows.begin]; next < end;
         ++at) {
      const std::int32_t column = new_column[matrix.indices[at]];
      mapped.indices[next] = column;
      mapped.values[next] = matrix.values[at];
      next += column >= 0 ? 1 : 0;
    }
  });
  return mapped;
}

Matrix join_columns(const Matrix& left, const Matrix& right) {
  Matrix joined(left.rows, left.columns + right.columns);
  for (Index i = 0; i < joined.rows; ++i) {
    std::ranges::copy(right.row(i), std::ranges::copy(left.row(i), joined.row(i).begin()).out);
  }
  return joined;
}

Matrix column_range(const Matrix& matrix, Range columns) {
  Matrix part(matrix.rows, columns.size());
  for (Index i = 0; i < part.rows; ++i) {
    std::copy_n(matrix.row(i).begin() + columns.begin, part.columns, part.row(i).begin());
  }
  return part;
}

void set_rows(Matrix& matrix, Index first, const Matrix& rows) {
  std::ranges::copy(rows.values, matrix.values.begin() + first * matrix.columns);
}

Matrix to_dense(const SparseRows& matrix) {
  Matrix dense(matrix.rows(), matrix.columns);
  for (Index i = 0; i < dense.rows; ++i) {
    for (Index at = matrix.offsets[i]; at < matrix.offsets[i + 1]; ++at) {
      dense(i, matrix.indices[at]) += matrix.values[at];
    }
  }
  return dense;
}

Matrix transpose(const Matrix& matrix) {
  Matrix flipped(matrix.columns, matrix.rows);
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) flipped(j, i) = matrix(i, j);
  }
  return flipped;
}

SparseRows transpose(const SparseRows& matrix) {
  SparseRows flipped{.columns = matrix.rows(),
                     .offsets = std::vector<Index>(matrix.columns + 1, 0),
                     .indices = std::vector<std::int32_t>(matrix.entries()),
                     .values = std::vector<float>(matrix.entries())};
  for (const std::int32_t column : matrix.indices) ++flipped.offsets[column + 1];
  std::partial_sum(flipped.offsets.begin(), flipped.offsets.end(), flipped.offsets.begin());
  std::vector<Index> next = flipped.offsets;
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index at = matrix.offsets[i]; at < matrix.offsets[i + 1]; ++at) {
      const Index slot = next[matrix.indices[at]]++;
      flipped.indices[slot] = static_cast<std::int32_t>(i);
      flipped.values[slot] = matrix.values[at];
    }
  }
  return flipped;
}

Matrix gather_rows(const parallel::Comm& comm, const Matrix& mine) {
  const Index rows = comm.sum(mine.rows);
  return Matrix::of(rows, mine.columns, comm.gather_all(mine.values));
}

SparseRows gather_rows(const parallel::Comm& comm, const SparseRows& mine) {
  std::vector<Index> lengths(mine.rows());
  for (Index i = 0; i < mine.rows(); ++i) lengths[i] = mine.row_indices(i).size();
  SparseRows all{.columns = mine.columns,
                 .indices = comm.gather_all(mine.indices),
                 .values = comm.gather_all(mine.values)};
  for (const Index length : comm.gather_all(lengths)) all.offsets.push_back(all.entries() + length);
  return all;
}

}  // namespace priorgraph::compute
