#pragma once

#include "priorgraph/parallel/range.hpp"
#include "stream.hpp"

/// Kernels give a task to a thread or to a warp. Warps never wait for each other.
namespace priorgraph::compute::cuda {

constexpr int kLanes = 32;
constexpr unsigned kAllLanes = 0xffffffffU;
constexpr int kBlockThreads = 128;

__device__ inline Index thread_number() { return Index{blockIdx.x} * kBlockThreads + threadIdx.x; }
__device__ inline Index warp_number() { return thread_number() / kLanes; }
__device__ inline int lane() { return static_cast<int>(threadIdx.x % kLanes); }

/// Gives every lane the combination of all lanes' values. Called by the whole warp.
template <class T, class Combine>
__device__ T over_warp(T value, Combine combine) {
  for (int distance = kLanes / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

template <class T>
__device__ T warp_sum(T value) {
  return over_warp(value, [](T a, T b) { return a + b; });
}

/// Deals the places from `next` on to the lanes that want one, in order. Called by the whole warp.
__device__ inline Index warp_slot(bool wanted, Index& next) {
  const unsigned wanting = __ballot_sync(kAllLanes, wanted);
  const Index slot = next + __popc(wanting & ((1U << lane()) - 1));
  next += __popc(wanting);
  return slot;
}

/// Starts at least this many threads, in whole warps.
template <class... Parameters, class... Arguments>
void launch(cudaStream_t stream, Index threads, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  if (threads == 0) return;
  const auto blocks = static_cast<unsigned>((threads + kBlockThreads - 1) / kBlockThreads);
  const cudaLaunchConfig_t shape{.gridDim = blocks, .blockDim = kBlockThreads, .stream = stream};
  check(cudaLaunchKernelEx(&shape, kernel, arguments...));
}

}  // namespace priorgraph::compute::cuda
