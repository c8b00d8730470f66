#include "priorgraph/compute/array.hpp"

#include <algorithm>

#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::compute {

SparseArray lend(Device& device, const SparseRows& host) {
  const auto offsets = lend(device, host.offsets);
  const auto indices = lend(device, host.indices);
  const auto values = lend(device, host.values);
  return {{host.rows(), host.columns, host.entries(), offsets.data, indices.data, values.data},
          {offsets.owner, indices.owner, values.owner}};
}

SparseArray upload(Device& device, SparseRows host) {
  const auto kept = std::make_shared<SparseRows>(std::move(host));
  SparseArray array = lend(device, *kept);
  if (device.uses_host_memory()) array.owners.push_back(kept);
  return array;
}

SparseRows download(Device& device, const SparseView& rows) {
  const auto list = [&]<class T>(const T* values, Index count) {
    return download(device, View<const T>{values, count, 1, 1}).values;
  };
  return {rows.columns, list(rows.offsets, rows.rows + 1), list(rows.indices, rows.entries),
          list(rows.values, rows.entries)};
}

SparseArray as_sparse(Device& device, const Array<std::int32_t>& indices,
                      const Array<float>& values, Index columns) {
  std::vector<Index> starts(values.rows + 1);
  for (Index i = 0; i <= values.rows; ++i) starts[i] = i * values.columns;
  const auto offsets = upload(device, std::move(starts));
  return {
      {values.rows, columns, values.rows * values.columns, offsets.data, indices.data, values.data},
      {offsets.owner, indices.owner, values.owner}};
}

Array<float> aligned_copy(Device& device, In matrix) {
  constexpr Index kLine = 16;
  Array<float> copy = zeros(device, matrix.rows, (matrix.columns + kLine - 1) / kLine * kLine);
  copy.columns = matrix.columns;
  device.run(matrix.rows, kernel::Add{matrix, copy});
  return copy;
}

Matrix multiply(Device& device, const Matrix& a, const Matrix& b, Product how) {
  Result c(device, how.transpose_a ? a.columns : a.rows, how.transpose_b ? b.rows : b.columns);
  device.multiply(lend(device, a), lend(device, b), c, how);
  return std::move(c).take();
}

Matrix multiply(Device& device, const SparseRows& a, const Matrix& b) {
  Result c(device, a.rows(), b.columns);
  device.multiply(lend(device, a), aligned_copy(device, lend(device, b)), c);
  return std::move(c).take();
}

Matrix gram(Device& device, const Matrix& a) {
  constexpr Index kPanel = 128;
  const auto rows = lend(device, a);
  Result c(device, a.rows, a.rows);
  for (Index first = 0; first < a.rows; first += kPanel) {
    const Range panel{first, std::min(first + kPanel, a.rows)};
    device.multiply(rows.row_range({first, a.rows}), rows.row_range(panel),
                    c.row_range({first, a.rows}).column_range(panel), {.transpose_b = true});
  }
  Matrix products = std::move(c).take();
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = i + 1; j < a.rows; ++j) products(i, j) = products(j, i);
  }
  return products;
}

}  // namespace priorgraph::compute
