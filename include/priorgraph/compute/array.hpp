#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "priorgraph/compute/device.hpp"
#include "priorgraph/compute/matrix.hpp"

namespace priorgraph::compute {

/// A matrix in a device's memory. Copies share that memory.
template <class T>
struct Array : View<T> {
  std::shared_ptr<void> owner;
};

template <class T = float>
Array<T> zeros(Device& device, Index rows, Index columns) {
  std::shared_ptr<void> memory = device.allocate(rows * columns * sizeof(T));
  return {{static_cast<T*>(memory.get()), rows, columns, columns}, memory};
}

/// Host values for the device to read. The CPU reads them in place, so they must outlive the
/// result.
template <class T>
Array<const T> lend(Device& device, const T* values, Index rows, Index columns) {
  if (device.uses_host_memory()) return {{values, rows, columns, columns}, nullptr};
  const Array<T> copy = zeros<T>(device, rows, columns);
  device.copy(copy.data, values, rows * columns * sizeof(T));
  return {copy, copy.owner};
}

template <class T>
Array<const T> lend(Device& device, const Dense<T>& host) {
  return lend(device, host.values.data(), host.rows, host.columns);
}

template <class T>
Array<const T> lend(Device& device, const std::vector<T>& column) {
  return lend(device, column.data(), column.size(), 1);
}

/// Moves a matrix to the device.
template <class T>
Array<T> upload(Device& device, Dense<T> host) {
  if (device.uses_host_memory()) {
    auto kept = std::make_shared<Dense<T>>(std::move(host));
    return {{kept->values.data(), kept->rows, kept->columns, kept->columns}, kept};
  }
  Array<T> copy = zeros<T>(device, host.rows, host.columns);
  device.copy(copy.data, host.values.data(), host.values.size() * sizeof(T));
  return copy;
}

template <class T>
Array<T> upload(Device& device, std::vector<T> column) {
  return upload(device, Dense<T>::column(std::move(column)));
}

/// Copies contiguous rows to the host.
template <class T>
Dense<std::remove_const_t<T>> download(Device& device, View<T> view) {
  Dense<std::remove_const_t<T>> host(view.rows, view.columns);
  device.copy(host.values.data(), view.data, host.values.size() * sizeof(T));
  return host;
}

/// An array for the host to read, copied only if it lies elsewhere.
template <class T>
class OnHost : public View<const T> {
 public:
  OnHost(Device& device, const Array<T>& array) : View<const T>(array), owner_(array.owner) {
    if (device.uses_host_memory()) return;
    const auto copy = std::make_shared<Dense<T>>(download(device, array));
    this->data = copy->values.data();
    owner_ = copy;
  }

 private:
  std::shared_ptr<void> owner_;
};

/// A matrix that the device writes and the host then takes. On the CPU it is never copied.
template <class T = float>
class Result : public View<T> {
 public:
  Result(Device& device, Index rows, Index columns) : device_(&device) {
    if (device.uses_host_memory()) {
      host_ = {rows, columns};
      View<T>::operator=({host_.values.data(), rows, columns, columns});
    } else {
      const Array<T> array = zeros<T>(device, rows, columns);
      View<T>::operator=(array);
      owner_ = array.owner;
    }
  }
  Result(Result&&) noexcept = default;
  Result& operator=(Result&&) noexcept = default;

  Dense<T> take() && {
    if (device_->uses_host_memory()) return std::move(host_);
    const std::shared_ptr<void> freed_on_return = std::move(owner_);
    return download<T>(*device_, *this);
  }

 private:
  Device* device_;
  Dense<T> host_;
  std::shared_ptr<void> owner_;
};

SparseArray lend(Device& device, const SparseRows& host);
SparseArray upload(Device& device, SparseRows host);
SparseRows download(Device& device, const SparseView& rows);

/// Rows of one length, whose entries are those of two contiguous arrays.
SparseArray as_sparse(Device& device, const Array<std::int32_t>& indices,
                      const Array<float>& values, Index columns);

/// A copy whose rows start on cache lines, for a matrix that many sparse products will read.
Array<float> aligned_copy(Device& device, In matrix);

/// Products of host matrices, worked out on the device.
Matrix multiply(Device& device, const Matrix& a, const Matrix& b, Product how = {});
Matrix multiply(Device& device, const SparseRows& a, const Matrix& b);
/// a a', for little over half the work of multiply.
Matrix gram(Device& device, const Matrix& a);

}  // namespace priorgraph::compute
