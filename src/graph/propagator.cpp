#include "priorgraph/graph/propagator.hpp"

#include <algorithm>

#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::graph {

Propagator::Propagator(compute::Device& device, Graph graph) : device_(&device) {
  std::vector<std::int32_t> sent_rows;
  int peer = 0;
  for (const auto& rows : request_rows(graph.vertices, graph.ghosts)) {
    sent_rows.insert(sent_rows.end(), rows.begin(), rows.end());
    send_offsets_.push_back(sent_rows.size());
    const auto next = std::ranges::lower_bound(graph.ghosts, graph.vertices.of(peer++).end);
    receive_offsets_.push_back(next - graph.ghosts.begin());
  }
  sent_rows_ = compute::upload(device, std::move(sent_rows));
  rows_ = compute::upload(device, std::move(graph.rows));
}

void Propagator::apply(compute::In x, compute::Out y) const {
  if (device_->comm().size() == 1) return device_->multiply(rows_, x, y);
  const auto sent = compute::zeros(*device_, sent_rows_.rows, x.columns);
  const auto with_halo = compute::zeros(*device_, rows_.columns, x.columns);
  device_->run(sent.rows, compute::kernel::Gather{x, sent_rows_.data, sent});
  device_->run(x.rows, compute::kernel::Add{x, with_halo});
  device_->exchange_rows(sent, send_offsets_, with_halo.row_range({x.rows, with_halo.rows}),
                         receive_offsets_);
  device_->multiply(rows_, with_halo, y);
}

}  // namespace priorgraph::graph
