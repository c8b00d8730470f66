#pragma once

#include <memory>
#include <mutex>

#include "priorgraph/compute/device.hpp"
#include "stream.hpp"

struct cublasContext;

namespace priorgraph::compute::cuda {

/// Dense products by cuBLAS, in full single precision.
class DenseProducts {
 public:
  explicit DenseProducts(const Stream& stream);
  ~DenseProducts();
  DenseProducts(const DenseProducts&) = delete;
  DenseProducts& operator=(const DenseProducts&) = delete;

  void multiply(In a, In b, Out c, Product how);

 private:
  const Stream& stream_;
  cublasContext* handle_ = nullptr;
  /// A product may take several kernels, which share the handle's working memory.
  std::mutex one_at_a_time_;
};

}  // namespace priorgraph::compute::cuda
