#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::compute {

/// A row-major matrix in host memory.
template <class T>
struct Dense {
  Index rows = 0;
  Index columns = 0;
  std::vector<T> values;

  Dense() = default;
  Dense(Index rows, Index columns, T fill = T{})
      : rows(rows), columns(columns), values(rows * columns, fill) {}

  /// Takes `values` row by row.
  static Dense of(Index rows, Index columns, std::vector<T> values) {
    Dense matrix;
    matrix.rows = rows;
    matrix.columns = columns;
    matrix.values = std::move(values);
    return matrix;
  }
  static Dense column(std::vector<T> values) {
    const Index rows = std::ssize(values);
    return of(rows, 1, std::move(values));
  }

  T& operator()(Index i, Index j) { return values[i * columns + j]; }
  const T& operator()(Index i, Index j) const { return values[i * columns + j]; }
  std::span<T> row(Index i) { return std::span(values).subspan(i * columns, columns); }
  std::span<const T> row(Index i) const { return std::span(values).subspan(i * columns, columns); }
  bool operator==(const Dense&) const = default;
};

using Matrix = Dense<float>;

/// Compressed sparse rows in host memory. For expression, rows are cells and columns are genes.
template <class Column>
struct Sparse {
  Index columns = 0;
  std::vector<Index> offsets{0};
  std::vector<Column> indices;
  std::vector<float> values;

  Index rows() const { return static_cast<Index>(offsets.size()) - 1; }
  Index entries() const { return offsets.back(); }
  std::span<const Column> row_indices(Index i) const {
    return std::span(indices).subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }
  std::span<const float> row_values(Index i) const {
    return std::span(values).subspan(offsets[i], offsets[i + 1] - offsets[i]);
  }

  void reserve(Index entry_count) {
    indices.reserve(entry_count);
    values.reserve(entry_count);
  }
  /// Adds an entry to the row being built.
  void push(Column column, float value) {
    indices.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(indices.size()); }
  void append_rows(const Sparse& other, Range range) {
    const Index first = other.offsets[range.begin];
    const Index last = other.offsets[range.end];
    const Index shift = entries() - first;
    indices.insert(indices.end(), other.indices.begin() + first, other.indices.begin() + last);
    values.insert(values.end(), other.values.begin() + first, other.values.begin() + last);
    for (Index i = range.begin; i < range.end; ++i) offsets.push_back(other.offsets[i + 1] + shift);
  }
  bool operator==(const Sparse&) const = default;
};

using SparseRows = Sparse<std::int32_t>;

}  // namespace priorgraph::compute
