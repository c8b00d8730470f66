#include "priorgraph/compute/array.hpp"

#include <algorithm>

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

Matrix multiply(Device& device, const Matrix& a, const Matrix& b, Product how) {
  const auto c =
      zeros(device, how.transpose_a ? a.columns : a.rows, how.transpose_b ? b.rows : b.columns);
  device.multiply(lend(device, a), lend(device, b), c, how);
  return download(device, c);
}

Matrix multiply(Device& device, const SparseRows& a, const Matrix& b) {
  const auto c = zeros(device, a.rows(), b.columns);
  device.multiply(lend(device, a), lend(device, b), c);
  return download(device, c);
}

Matrix gram(Device& device, const Matrix& a) {
  constexpr Index kPanel = 128;
  const auto rows = lend(device, a);
  const auto c = zeros(device, a.rows, a.rows);
  for (Index first = 0; first < a.rows; first += kPanel) {
    const Range panel{first, std::min(first + kPanel, a.rows)};
    device.multiply(rows.row_range({first, a.rows}), rows.row_range(panel),
                    c.row_range({first, a.rows}).column_range(panel), {.transpose_b = true});
  }
  Matrix products = download(device, c);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = i + 1; j < a.rows; ++j) products(i, j) = products(j, i);
  }
  return products;
}

}  // namespace priorgraph::compute
