#include "dense_product.hpp"

#include <stdexcept>
#include <string>

#include <cublas_v2.h>

#include "kernels.hpp"
#include "priorgraph/compute/row_kernels.hpp"

namespace priorgraph::compute::cuda {
namespace {

void check_cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

cublasOperation_t operation(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

// c = keep * c, which is all that is left of a sum over no terms.
void rescale(cudaStream_t stream, Out c, float keep) {
  if (keep != 0) return run(stream, c.rows, kernel::Add{c, c, 0, keep});
  check(cudaMemset2DAsync(c.data, c.stride * sizeof(float), 0, c.columns * sizeof(float), c.rows,
                          stream));
}

}  // namespace

// A new handle uses neither TF32 nor atomics.
DenseProducts::DenseProducts(const Stream& stream) : stream_(stream) {
  cudaStream_t queue = stream.get();
  check_cublas(cublasCreate(&handle_));
  check_cublas(cublasSetStream(handle_, queue));
}

DenseProducts::~DenseProducts() { cublasDestroy(handle_); }

void DenseProducts::multiply(In a, In b, Out c, Product how) {
  if (c.rows == 0 || c.columns == 0) return;
  cudaStream_t queue = stream_.get();
  const Index terms = how.transpose_a ? a.rows : a.columns;
  if (terms == 0) return rescale(queue, c, how.keep);
  // cuBLAS reads a row-major matrix as its transpose, so it is asked for c' = b' a'.
  const std::lock_guard lock(one_at_a_time_);
  check_cublas(cublasSgemm(handle_, operation(how.transpose_b), operation(how.transpose_a),
                           c.columns, c.rows, terms, &how.scale, b.data, b.stride, a.data, a.stride,
                           &how.keep, c.data, c.stride));
}

}  // namespace priorgraph::compute::cuda
