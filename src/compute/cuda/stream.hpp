#pragma once

#include <cstddef>

#include <cuda_runtime_api.h>

namespace priorgraph::compute::cuda {

/// Turns a CUDA status into an exception.
void check(cudaError_t status);

/// The one queue of work on a GPU, with memory that is taken and returned in that queue's order.
class Stream {
 public:
  explicit Stream(int gpu);
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Also selects the GPU, which CUDA keeps for each thread.
  cudaStream_t get() const;

  void* allocate(std::size_t bytes) const;
  /// Work that is already queued may still use the memory.
  void release(void* memory) const noexcept;
  std::size_t free_bytes() const;

 private:
  int gpu_;
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
};

}  // namespace priorgraph::compute::cuda
