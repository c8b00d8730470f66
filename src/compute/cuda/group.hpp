#pragma once

#include <span>
#include <string>

#include <nccl.h>

#include "priorgraph/compute/view.hpp"

namespace priorgraph::compute::cuda {

/// The GPUs of several ranks, joined by NCCL. Transfers are queued on the stream.
class Group {
 public:
  static std::string new_invitation();

  /// Collective.
  Group(const std::string& invitation, int rank, int ranks, cudaStream_t stream);
  ~Group();
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  void sum(Out values);
  /// As Device::exchange_rows, less what a rank sends to itself.
  void exchange_rows(In send, std::span<const Index> send_offsets, Out receive,
                     std::span<const Index> receive_offsets);
  /// Waits for the stream. Throws after a network fault, which would keep it busy for ever.
  void wait();

 private:
  int rank_;
  int ranks_;
  cudaStream_t stream_;
  ncclComm_t handle_ = nullptr;
};

}  // namespace priorgraph::compute::cuda
