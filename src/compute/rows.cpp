#include "priorgraph/compute/rows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cpu/kernels.hpp"
#include "priorgraph/compute/row_kernels.hpp"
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
  chosen.reserve(entries);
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
  const SparseView from{matrix.rows(),         matrix.columns,        matrix.entries(),
                        matrix.offsets.data(), matrix.indices.data(), matrix.values.data()};
  SparseRows mapped{.columns = columns, .offsets = std::vector<Index>(matrix.rows() + 1)};
  cpu::run(from.rows, kernel::CountKept{from, new_column.data(), mapped.offsets.data() + 1});
  std::partial_sum(mapped.offsets.begin(), mapped.offsets.end(), mapped.offsets.begin());
  mapped.indices.resize(mapped.entries());
  mapped.values.resize(mapped.entries());
  cpu::run(from.rows, kernel::CopyKept{from, new_column.data(), mapped.offsets.data(),
                                       mapped.indices.data(), mapped.values.data()});
  return mapped;
}

Matrix join_columns(const Matrix& left, const Matrix& right) {
  Matrix joined(left.rows, left.columns + right.columns);
  parallel::for_blocks(joined.rows, 4096, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i)
      std::ranges::copy(right.row(i), std::ranges::copy(left.row(i), joined.row(i).begin()).out);
  });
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
  // A band of columns at a time, so that both sides use whole cache lines.
  parallel::for_blocks(matrix.columns, 16 * (1 + 2048 / (matrix.rows + 1)), [&](Range bands) {
    for (Index first = bands.begin; first < bands.end; first += 16) {
      for (Index i = 0; i < matrix.rows; ++i) {
        for (Index j = first; j < std::min(first + 16, bands.end); ++j)
          flipped(j, i) = matrix(i, j);
      }
    }
  });
  return flipped;
}

SparseRows transpose(const SparseRows& matrix) {
  SparseRows flipped{.columns = matrix.rows(),
                     .offsets = std::vector<Index>(matrix.columns + 1, 0),
                     .indices = std::vector<std::int32_t>(matrix.entries()),
                     .values = std::vector<float>(matrix.entries())};
  // Each part of the rows has its own run of places in every column. It takes a counter for each,
  // so there are only as many parts as have entries to spare.
  const Index parts = std::clamp<Index>(matrix.entries() / (4 * matrix.columns + 30000), 1,
                                        parallel::thread_count());
  Dense<Index> next(parts, matrix.columns);
  parallel::for_each(parts, [&](Index part) {
    const Range rows = even_share(matrix.rows(), part, parts);
    Index* const counts = next.row(part).data();
    for (Index at = matrix.offsets[rows.begin], end = matrix.offsets[rows.end]; at < end; ++at)
      ++counts[matrix.indices[at]];
  });
  for (Index column = 0, placed = 0; column < matrix.columns; flipped.offsets[++column] = placed) {
    for (Index part = 0; part < parts; ++part) {
      const Index count = std::exchange(next(part, column), placed);
      placed += count;
    }
  }
  parallel::for_each(parts, [&](Index part) {
    const Range rows = even_share(matrix.rows(), part, parts);
    Index* const slots = next.row(part).data();
    for (Index i = rows.begin; i < rows.end; ++i) {
      for (Index at = matrix.offsets[i], end = matrix.offsets[i + 1]; at < end; ++at) {
        const Index slot = slots[matrix.indices[at]]++;
        flipped.indices[slot] = static_cast<std::int32_t>(i);
        flipped.values[slot] = matrix.values[at];
      }
    }
  });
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
