#include "kernels.hpp"
#include "warp.cuh"

namespace priorgraph::compute::cuda {
namespace {

template <int kWidth>
struct alignas(kWidth * sizeof(float)) Strip {
  float values[kWidth];
};

// A thread owns one strip of a row of c. Neighbouring threads share the row's entries and read
// neighbouring strips of b, so that a narrow row takes only a part of a warp.
template <int kWidth>
__global__ void multiply_strips(SparseView a, In b, Out c) {
  const Index strips = c.columns / kWidth;
  const Index row = thread_number() / strips;
  const Index column = thread_number() % strips * kWidth;
  if (row >= a.rows) return;
  Strip<kWidth> sum{};
  const Index end = a.offsets[row + 1];
#pragma unroll 4
  for (Index at = a.offsets[row]; at < end; ++at) {
    const float weight = a.values[at];
    const auto strip = *reinterpret_cast<const Strip<kWidth>*>(b[a.indices[at]] + column);
    for (int j = 0; j < kWidth; ++j) sum.values[j] = fmaf(weight, strip.values[j], sum.values[j]);
  }
  *reinterpret_cast<Strip<kWidth>*>(c[row] + column) = sum;
}

bool falls_into_strips(In matrix, Index width) {
  return matrix.columns % width == 0 && matrix.stride % width == 0 &&
         reinterpret_cast<std::uintptr_t>(matrix.data) % (width * sizeof(float)) == 0;
}

}  // namespace

void multiply(cudaStream_t stream, const SparseView& a, In b, Out c) {
  if (falls_into_strips(b, 4) && falls_into_strips(c, 4)) {
    launch(stream, a.rows * c.columns / 4, multiply_strips<4>, a, b, c);
  } else {
    launch(stream, a.rows * c.columns, multiply_strips<1>, a, b, c);
  }
}

}  // namespace priorgraph::compute::cuda
