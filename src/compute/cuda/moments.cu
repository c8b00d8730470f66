#include "kernels.hpp"
#include "priorgraph/compute/moments.hpp"
#include "warp.cuh"

namespace priorgraph::compute::cuda {
namespace {

__global__ void add_rows(SparseView rows, const std::int32_t* groups, View<Index> moments) {
  const Index i = warp_number();
  if (i >= rows.rows || groups[i] < 0) return;
  const Index orders = moments.columns == rows.columns ? 1 : kMoments;
  for (Index at = rows.offsets[i] + lane(); at < rows.offsets[i + 1]; at += kLanes) {
    add_to_moments(moments[groups[i]] + orders * rows.indices[at], orders, rows.values[at],
                   [](Index& sum, Index term) {
                     atomicAdd(reinterpret_cast<unsigned long long*>(&sum),
                               static_cast<unsigned long long>(term));
                   });
  }
}

}  // namespace

void add_moments(cudaStream_t stream, const SparseView& rows, const std::int32_t* groups,
                 View<Index> moments) {
  launch(stream, rows.rows * kLanes, add_rows, rows, groups, moments);
}

}  // namespace priorgraph::compute::cuda
