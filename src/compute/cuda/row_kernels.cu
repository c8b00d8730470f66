#include "kernels.hpp"
#include "priorgraph/compute/row_kernels.hpp"
#include "warp.cuh"

namespace priorgraph::compute::cuda {
namespace {

struct Warp {
  static constexpr bool kAlone = false;

  __device__ int first() const { return lane(); }
  __device__ int step() const { return kLanes; }
  __device__ Index slot(bool wanted, Index& next) const { return warp_slot(wanted, next); }
  __device__ void meet() const { __syncwarp(); }
  template <class T>
  __device__ T sum(T value) const {
    return warp_sum(value);
  }
  __device__ float max(float value) const {
    return over_warp(value, [](float a, float b) { return fmaxf(a, b); });
  }
};

template <class Kernel>
__global__ void run_by_warps(Index rows, Kernel kernel) {
  if (warp_number() < rows) kernel(warp_number(), Warp{});
}

// All threads as one team, which cannot combine values.
struct Grid {
  __device__ Index first() const { return thread_number(); }
  __device__ Index step() const { return Index{gridDim.x} * kBlockThreads; }
};

__global__ void run_by_grid(Index rows, kernel::Adam kernel) {
  for (Index row = 0; row < rows; ++row) kernel(row, Grid{});
}

template <class Kernel>
void start(cudaStream_t stream, Index rows, const Kernel& kernel) {
  launch(stream, rows * kLanes, run_by_warps<Kernel>, rows, kernel);
}

// The weights are one long row, which would keep a single warp busy while the rest idle.
void start(cudaStream_t stream, Index rows, const kernel::Adam& kernel) {
  launch(stream, kernel.weights.columns, run_by_grid, rows, kernel);
}

}  // namespace

void run(cudaStream_t stream, Index rows, const kernel::Any& any) {
  std::visit([&](const auto& kernel) { start(stream, rows, kernel); }, any.which());
}

}  // namespace priorgraph::compute::cuda
