#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "priorgraph/parallel/range.hpp"

#ifdef __CUDACC__
#define PRIORGRAPH_HOST_DEVICE __host__ __device__
#else
#define PRIORGRAPH_HOST_DEVICE
#endif
// Always inlined, so that it is compiled with its caller's instruction set and rounding rules.
#define PRIORGRAPH_INLINE PRIORGRAPH_HOST_DEVICE inline __attribute__((always_inline))

namespace priorgraph::compute {

/// A window on a row-major matrix in a device's memory. Owns nothing.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index stride = 0;

  PRIORGRAPH_HOST_DEVICE T* operator[](Index row) const { return data + row * stride; }
  View row_range(Range range) const {
    return {(*this)[range.begin], range.size(), columns, stride};
  }
  View column_range(Range range) const { return {data + range.begin, rows, range.size(), stride}; }
  operator View<const T>() const { return {data, rows, columns, stride}; }
};

using In = View<const float>;
using Out = View<float>;

/// A window on compressed sparse rows in a device's memory.
struct SparseView {
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;
  const Index* offsets = nullptr;
  const std::int32_t* indices = nullptr;
  const float* values = nullptr;
};

/// Compressed sparse rows in a device's memory. Copies share that memory.
struct SparseArray : SparseView {
  std::vector<std::shared_ptr<void>> owners;
};

}  // namespace priorgraph::compute
