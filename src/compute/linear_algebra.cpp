#include "priorgraph/compute/linear_algebra.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <stdexcept>

#include <cblas.h>
#define LAPACK_COMPLEX_CPP
#define HAVE_LAPACK_CONFIG_H
#include <lapacke.h>

#include "cpu/kernels.hpp"
#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute {
namespace {

void check_lapack(lapack_int status, const char* task) {
  if (status != 0)
    throw std::runtime_error(task + (" failed with status " + std::to_string(status)));
}

// Leaves U, with a = U'U, in the upper triangle: LAPACK's lower one, so nothing is transposed.
void factorise(Matrix& a) {
  check_lapack(LAPACKE_spotrf_work(LAPACK_COL_MAJOR, 'L', a.rows, a.values.data(), a.rows),
               "a Cholesky factorisation");
}

}  // namespace

Precise cross_product(const parallel::Comm& comm, const Matrix& a, const Matrix& b) {
  constexpr Index kParts = 4;
  constexpr Index kRowsAtOnce = 256;
  std::vector<Precise> parts(kParts, Precise(a.columns, b.columns));
  parallel::for_each(a.columns * b.columns == 0 ? 0 : kParts, [&](Index part) {
    const Range rows = even_share(a.rows, part, kParts);
    for (Index first = rows.begin; first < rows.end; first += kRowsAtOnce) {
      const Index count = std::min(kRowsAtOnce, rows.end - first);
      const auto widened = [&](const Matrix& matrix) {
        const float* start = matrix.values.data() + first * matrix.columns;
        return std::vector<double>(start, start + count * matrix.columns);
      };
      cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, a.columns, b.columns, count, 1,
                  widened(a).data(), a.columns, widened(b).data(), b.columns, 1,
                  parts[part].values.data(), b.columns);
    }
  });
  for (Index part = 1; part < kParts; ++part) {
    cblas_daxpy(a.columns * b.columns, 1, parts[part].values.data(), 1, parts[0].values.data(), 1);
  }
  comm.sum_each<double>(parts[0].values);
  return std::move(parts[0]);
}

Precise cross_product(const parallel::Comm& comm, const SparseRows& a_transposed, const Matrix& b) {
  Precise sums(a_transposed.rows(), b.columns);
  const auto host = cpu::open(comm);
  cpu::multiply(lend(*host, a_transposed), aligned_copy(*host, lend(*host, b)),
                View<double>{sums.values.data(), sums.rows, sums.columns, sums.columns});
  comm.sum_each<double>(sums.values);
  return sums;
}

std::vector<float> column_means(const parallel::Comm& comm, const Matrix& matrix) {
  std::vector<double> sums(matrix.columns);
  for (Index i = 0; i < matrix.rows; ++i) {
    const float* row = matrix.row(i).data();
#pragma omp simd
    for (Index j = 0; j < matrix.columns; ++j) sums[j] += row[j];
  }
  comm.sum_each<double>(sums);
  const Index rows = std::max<Index>(comm.sum(matrix.rows), 1);
  for (double& sum : sums) sum /= static_cast<double>(rows);
  return {sums.begin(), sums.end()};
}

Eigensystem symmetric_eigen(Precise symmetric) {
  const Index size = symmetric.rows;
  Eigensystem system{std::vector<double>(size), std::move(symmetric)};
  if (size == 0) return system;
  check_lapack(LAPACKE_dsyevd(LAPACK_ROW_MAJOR, 'V', 'U', size, system.vectors.values.data(), size,
                              system.values.data()),
               "an eigendecomposition");
  std::ranges::reverse(system.values);
  for (Index i = 0; i < size; ++i) std::ranges::reverse(system.vectors.row(i));
  return system;
}

Matrix solve_positive(Matrix a, Matrix b) {
  factorise(a);
  for (const CBLAS_TRANSPOSE side : {CblasTrans, CblasNoTrans}) {
    if (b.columns == 1) {
      cblas_strsv(CblasRowMajor, CblasUpper, side, CblasNonUnit, a.rows, a.values.data(), a.rows,
                  b.values.data(), 1);
    } else {
      cblas_strsm(CblasRowMajor, CblasLeft, CblasUpper, side, CblasNonUnit, b.rows, b.columns, 1,
                  a.values.data(), a.rows, b.values.data(), b.columns);
    }
  }
  return b;
}

Matrix inverse_positive(Matrix a) {
  factorise(a);
  check_lapack(LAPACKE_spotri_work(LAPACK_COL_MAJOR, 'L', a.rows, a.values.data(), a.rows),
               "an inversion");
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < i; ++j) a(i, j) = a(j, i);
  }
  return a;
}

void add_scaled(Matrix& to, const Matrix& from, float scale) {
  cblas_saxpy(to.values.size(), scale, from.values.data(), 1, to.values.data(), 1);
}

Matrix blend(Matrix a, const Matrix& b, float share) {
  cblas_saxpby(a.values.size(), share, b.values.data(), 1, 1 - share, a.values.data(), 1);
  return a;
}

void scale_columns(Matrix& matrix, std::span<const float> scales) {
  for (Index i = 0; i < matrix.rows; ++i) {
    float* row = matrix.row(i).data();
#pragma omp simd
    for (Index j = 0; j < matrix.columns; ++j) row[j] *= scales[j];
  }
}

void softmax_rows(Matrix& matrix) {
  cpu::run(matrix.rows,
           kernel::Softmax{{matrix.values.data(), matrix.rows, matrix.columns, matrix.columns}});
}

void subtract_from_rows(Matrix& matrix, std::span<const float> row) {
  for (Index i = 0; i < matrix.rows; ++i) {
    cblas_saxpy(matrix.columns, -1, row.data(), 1, matrix.row(i).data(), 1);
  }
}

void normalise_rows(Matrix& matrix, float length) {
  parallel::for_blocks(matrix.rows, 2048, [&](Range rows) {
    for (Index i = rows.begin; i < rows.end; ++i) {
      float squares = 0;
      for (const float value : matrix.row(i)) squares += value * value;
      const float scale = squares > 0 ? length / std::sqrt(squares) : 0;
      for (float& value : matrix.row(i)) value *= scale;
    }
  });
}

}  // namespace priorgraph::compute
