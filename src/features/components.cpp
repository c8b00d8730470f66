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

compute::Eigensystem spread_of(const parallel::Comm& comm, const Matrix& m) {
  return compute::symmetric_eigen(compute::cross_product(comm, m, m));
}

// The first `count` eigenvectors of m'm; with `whiten`, scaled so that m times them is orthonormal.
Matrix leading_axes(const compute::Eigensystem& system, Index count, bool whiten) {
  Matrix axes(system.vectors.rows, count);
  for (Index j = 0; j < count && system.values[j] > 1e-11 * system.values[0]; ++j) {
    const double scale = whiten ? 1 / std::sqrt(system.values[j]) : 1;
    for (Index i = 0; i < axes.rows; ++i)
      axes(i, j) = static_cast<float>(system.vectors(i, j) * scale);
  }
  return axes;
}

// `by_gene` is the rows in the form that cross_product takes.
template <class Rows>
Projection iterate_subspace(compute::Device& device, const Rows& rows, const Rows& by_gene,
                            Index count, const compute::SparseRows* mixing) {
  const parallel::Comm& comm = device.comm();
  // Some spare directions, up to a whole number of vector registers.
  const Index width = (count + 17) / 16 * 16;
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
      compute::Eigensystem system = spread_of(comm, scores);
      const Matrix axes = leading_axes(system, count, false);
      system.values.resize(count);
      return {compute::multiply(device, loadings, axes),
              compute::multiply(device, mean, axes).values, std::move(system.values)};
    }
    basis = compute::convert<float>(compute::cross_product(comm, by_gene, scores));
    if (mixing) basis = compute::multiply(device, *mixing, basis);
    basis = compute::multiply(device, basis,
                              leading_axes(spread_of(parallel::Comm::self(), basis), width, true));
  }
}

}  // namespace

Projection principal_components(compute::Device& device, const compute::SparseRows& rows,
                                Index count, const compute::SparseRows* mixing) {
  return iterate_subspace(device, rows, compute::transpose(rows), count, mixing);
}

Projection principal_components(compute::Device& device, const Matrix& rows, Index count) {
  return iterate_subspace(device, rows, rows, count, nullptr);
}

Projection components_about(compute::Device& device, const compute::SparseRows& rows,
                            std::span<const std::int32_t> groups, const Matrix& centres,
                            std::span<const float> weights, Index count) {
  // A column for each group marks its rows, and the mixing turns that mark into minus the centre.
  const auto genes = static_cast<std::int32_t>(rows.columns);
  compute::SparseRows marked{.columns = genes + centres.rows};
  marked.reserve(rows.entries() + rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    marked.append_rows(rows, {i, i + 1});
    marked.push(genes + groups[i], 1);
    ++marked.offsets.back();
    const float scale = std::sqrt(weights[groups[i]]);
    for (float& value : std::span(marked.values).subspan(marked.offsets[i])) value *= scale;
  }
  compute::SparseRows mixing{.columns = marked.columns};
  for (std::int32_t gene = 0; gene < genes; ++gene) {
    mixing.push(gene, 1);
    for (std::int32_t group = 0; group < centres.rows; ++group)
      mixing.push(genes + group, -centres(group, gene));
    mixing.end_row();
  }
  Projection fitted = principal_components(device, marked, count, &mixing);
  fitted.loadings.values.resize(genes * count);
  fitted.loadings.rows = genes;
  fitted.offset.clear();
  return fitted;
}

}  // namespace priorgraph::features
