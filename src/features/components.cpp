#include "priorgraph/features/components.hpp"

#include <cmath>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::features {
namespace {

using compute::Matrix;

constexpr int kIterations = 3;

// The first `count` eigenvectors of m'm; with `whiten`, scaled so that m times them is orthonormal.
Matrix principal_axes(const parallel::Comm& comm, const Matrix& m, Index count, bool whiten) {
  const compute::Eigensystem system = compute::symmetric_eigen(compute::cross_product(comm, m, m));
  Matrix axes(m.columns, count);
  for (Index j = 0; j < count && system.values[j] > 1e-11 * system.values[0]; ++j) {
    const double scale = whiten ? 1 / std::sqrt(system.values[j]) : 1;
    for (Index i = 0; i < axes.rows; ++i)
      axes(i, j) = static_cast<float>(system.vectors(i, j) * scale);
  }
  return axes;
}

}  // namespace

Matrix project(compute::Device& device, const compute::SparseRows& rows,
               const Projection& projection) {
  Matrix scores = compute::multiply(device, rows, projection.loadings);
  compute::subtract_from_rows(scores, projection.offset);
  return scores;
}

Projection principal_components(compute::Device& device, const compute::SparseRows& rows,
                                Index count, const compute::SparseRows* mixing) {
  const parallel::Comm& comm = device.comm();
  // Some spare directions, up to a whole number of vector registers.
  const Index width = (count + 17) / 16 * 16;
  const compute::SparseRows by_gene = compute::transpose(rows);
  const compute::SparseRows unmixing = mixing ? compute::transpose(*mixing) : compute::SparseRows{};

  Matrix basis(mixing ? mixing->rows() : rows.columns, width);
  for (std::size_t i = 0; i < basis.values.size(); ++i) {
    basis.values[i] = compute::uniform(compute::mix(i)) - 0.5F;
  }
  for (int iteration = 0;; ++iteration) {
    const Matrix loadings = mixing ? compute::multiply(device, unmixing, basis) : basis;
    Matrix scores = compute::multiply(device, rows, loadings);
    Matrix mean(1, width);
    mean.values = compute::column_means(comm, scores);
    compute::subtract_from_rows(scores, mean.values);
    if (iteration == kIterations) {
      const Matrix axes = principal_axes(comm, scores, count, false);
      return {compute::multiply(device, loadings, axes),
              compute::multiply(device, mean, axes).values};
    }
    basis = compute::convert<float>(compute::cross_product(comm, by_gene, scores));
    if (mixing) basis = compute::multiply(device, *mixing, basis);
    basis = compute::multiply(device, basis,
                              principal_axes(parallel::Comm::self(), basis, width, true));
  }
}

}  // namespace priorgraph::features
