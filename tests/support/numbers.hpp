#pragma once

#include <cmath>

#include <gtest/gtest.h>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"

/// Seeded matrices, and the slow, obvious arithmetic that the fast code is checked against.
namespace priorgraph::testing {

/// Values in [-1, 1).
inline compute::Matrix random_matrix(Index rows, Index columns, compute::Key seed) {
  compute::Matrix matrix(rows, columns);
  for (Index i = 0; i < rows * columns; ++i) {
    matrix.values[i] = 2 * compute::uniform(compute::mix(seed, i)) - 1;
  }
  return matrix;
}

/// Values in [0.1, 1.1).
inline compute::SparseRows random_sparse(Index rows, Index columns, float density,
                                         compute::Key seed) {
  compute::SparseRows matrix{.columns = columns};
  for (Index i = 0; i < rows; ++i) {
    for (int j = 0; j < columns; ++j) {
      const compute::Key key = compute::mix(seed, i, j);
      if (compute::uniform(key) < density)
        matrix.push(j, 0.1F + compute::uniform(compute::mix(key)));
    }
    matrix.end_row();
  }
  return matrix;
}

inline compute::Matrix naive_product(const compute::Matrix& a, const compute::Matrix& b) {
  compute::Matrix c(a.rows, b.columns);
  for (Index i = 0; i < c.rows; ++i) {
    for (Index j = 0; j < c.columns; ++j) {
      double sum = 0;
      for (Index k = 0; k < a.columns; ++k) sum += static_cast<double>(a(i, k)) * b(k, j);
      c(i, j) = static_cast<float>(sum);
    }
  }
  return c;
}

/// x with a x = b, by Gauss-Jordan elimination, for a positive definite a.
template <class T>
compute::Dense<T> naive_solve(compute::Dense<T> a, compute::Dense<T> b) {
  for (Index pivot = 0; pivot < a.rows; ++pivot) {
    for (Index i = 0; i < a.rows; ++i) {
      const T factor = i == pivot ? 0 : a(i, pivot) / a(pivot, pivot);
      for (Index j = 0; j < a.columns; ++j) a(i, j) -= factor * a(pivot, j);
      for (Index j = 0; j < b.columns; ++j) b(i, j) -= factor * b(pivot, j);
    }
  }
  for (Index i = 0; i < b.rows; ++i) {
    for (T& value : b.row(i)) value /= a(i, i);
  }
  return b;
}

/// Stored rows at their worst: unordered, with zeros and with repeated columns.
inline compute::SparseRows untidy_rows(Index rows, int columns, compute::Key seed) {
  compute::SparseRows matrix{.columns = columns};
  for (Index i = 0; i < rows; ++i) {
    const int length = static_cast<int>(i * 37 % 101);
    for (int j = 0; j < length; ++j) {
      const compute::Key key = compute::mix(seed, i, j);
      const int ordered = j * columns / length;
      const auto any = static_cast<int>(compute::uniform_below(key, columns));
      matrix.push(i % 3 == 0 ? ordered : i % 3 == 1 ? columns - 1 - ordered : any, key % 5);
    }
    matrix.end_row();
  }
  return matrix;
}

template <class T>
compute::Dense<T> rows_of(const compute::Dense<T>& matrix, Range rows) {
  compute::Dense<T> part(rows.size(), matrix.columns);
  std::copy_n(matrix.values.begin() + rows.begin * matrix.columns, part.values.size(),
              part.values.begin());
  return part;
}

inline compute::SparseRows rows_of(const compute::SparseRows& matrix, Range rows) {
  compute::SparseRows part{.columns = matrix.columns};
  part.append_rows(matrix, rows);
  return part;
}

inline ::testing::AssertionResult near(const compute::Matrix& actual,
                                       const compute::Matrix& expected, float tolerance = 1e-4F) {
  if (actual.rows != expected.rows || actual.columns != expected.columns) {
    return ::testing::AssertionFailure() << "shape " << actual.rows << " by " << actual.columns
                                         << ", not " << expected.rows << " by " << expected.columns;
  }
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const float error = std::abs(actual.values[i] - expected.values[i]);
    if (!(error <= tolerance * (1 + std::abs(expected.values[i])))) {
      return ::testing::AssertionFailure()
             << "at " << i / actual.columns << ", " << i % actual.columns << ": "
             << actual.values[i] << ", not " << expected.values[i];
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace priorgraph::testing
