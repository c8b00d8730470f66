#include "stream.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace priorgraph::compute::cuda {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("the GPU is out of memory; use more GPUs, or --device cpu");
  }
  throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

Stream::Stream(int gpu) : gpu_(gpu) {
  check(cudaSetDevice(gpu));
  check(cudaDeviceGetDefaultMemPool(&pool_, gpu));
  // By default the pool hands its spare memory back at every synchronisation.
  std::uint64_t kept_bytes = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
}

Stream::~Stream() {
  cudaSetDevice(gpu_);
  cudaStreamDestroy(stream_);
}

cudaStream_t Stream::get() const {
  check(cudaSetDevice(gpu_));
  return stream_;
}

void* Stream::allocate(std::size_t bytes) const {
  void* memory = nullptr;
  check(cudaMallocAsync(&memory, bytes, get()));
  return memory;
}

void Stream::release(void* memory) const noexcept {
  cudaSetDevice(gpu_);
  cudaFreeAsync(memory, stream_);
}

std::size_t Stream::free_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t pooled = 0;
  std::uint64_t used = 0;
  check(cudaSetDevice(gpu_));
  check(cudaMemGetInfo(&free, &total));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &pooled));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used));
  return free + pooled - used;
}

}  // namespace priorgraph::compute::cuda
