#include "priorgraph/features/projector.hpp"

#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::features {

using compute::Matrix;

Projector::Projector(compute::Device& device, Index rows, const Projection& projection)
    : device_(&device),
      loadings_(aligned_copy(device, lend(device, projection.loadings))),
      offsets_(upload(device, Matrix::of(1, std::ssize(projection.offset), projection.offset))),
      scores_(device, rows, projection.loadings.columns) {}

Projector::Projector(compute::Device& device, std::span<const std::int32_t> groups,
                     const Matrix& origins, const Matrix& loadings)
    : Projector(device, std::ssize(groups), {loadings}) {
  offsets_ = upload(device, multiply(device, origins, loadings));
  groups_ = compute::lend(device, groups.data(), std::ssize(groups), 1);
}

void Projector::add(Index first, const compute::SparseView& rows) {
  const compute::Out block = scores_.row_range({first, first + rows.rows});
  device_->multiply(rows, loadings_, block);
  if (offsets_.columns > 0)
    device_->run(rows.rows, compute::kernel::SubtractOffsets{block, offsets_, groups_[first]});
}

Matrix Projector::operator()(const compute::SparseView& rows) && {
  add(0, rows);
  return std::move(*this).take();
}

Projection about(compute::Device& device, const std::vector<float>& centre, Matrix loadings) {
  Matrix offset = multiply(device, Matrix::of(1, loadings.rows, centre), loadings);
  return {std::move(loadings), std::move(offset.values)};
}

Matrix project(compute::Device& device, const compute::SparseRows& rows,
               const Projection& projection) {
  return Projector(device, rows.rows(), projection)(lend(device, rows));
}

}  // namespace priorgraph::features
