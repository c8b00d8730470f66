#pragma once

#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/vectorised.hpp"
#include "priorgraph/parallel/comm.hpp"

/// Small problems and sums over cells, on the host and in double precision. Rounded to float, such
/// sums almost never depend on the order of the cells or the number of ranks.
namespace priorgraph::compute {

using Precise = Dense<double>;

template <class To, class From>
Dense<To> convert(const Dense<From>& from) {
  return Dense<To>::of(from.rows, from.columns, {from.values.begin(), from.values.end()});
}

/// a'b over the rows of all ranks. Collective.
Precise cross_product(const parallel::Comm& comm, const Matrix& a, const Matrix& b);
/// The same for a sparse a, given as its transpose.
Precise cross_product(const parallel::Comm& comm, const SparseRows& a_transposed, const Matrix& b);
/// Over the rows of all ranks; zeros if there are none. Collective.
std::vector<float> column_means(const parallel::Comm& comm, const Matrix& matrix);

struct Eigensystem {
  /// Falling.
  std::vector<double> values;
  /// In columns.
  Precise vectors;
};
Eigensystem symmetric_eigen(Precise symmetric);

/// x with a x = b, for a symmetric positive definite and well-conditioned a.
Matrix solve_positive(Matrix a, Matrix b);
Matrix inverse_positive(Matrix a);

/// to += scale * from
void add_scaled(Matrix& to, const Matrix& from, float scale);
/// (1 - share) * a + share * b
Matrix blend(Matrix a, const Matrix& b, float share);
void scale_columns(Matrix& matrix, std::span<const float> scales);
void softmax_rows(Matrix& matrix);
void subtract_from_rows(Matrix& matrix, std::span<const float> row);
/// Scales each row that is not zero to this length.
void normalise_rows(Matrix& matrix, float length = 1);

}  // namespace priorgraph::compute
