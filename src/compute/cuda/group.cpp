#include "group.hpp"

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <thread>

#include "stream.hpp"

namespace priorgraph::compute::cuda {
namespace {

void check_nccl(ncclResult_t status) {
  if (status == ncclSuccess) return;
  throw std::runtime_error(std::string("NCCL: ") + ncclGetErrorString(status));
}

// Sums made inside an NVLink switch round differently from call to call.
void ask_for_repeatable_sums() { setenv("NCCL_NVLS_ENABLE", "0", 0); }

}  // namespace

std::string Group::new_invitation() {
  ask_for_repeatable_sums();
  ncclUniqueId id;
  check_nccl(ncclGetUniqueId(&id));
  return {id.internal, sizeof(id.internal)};
}

Group::Group(const std::string& invitation, int rank, int ranks, cudaStream_t stream)
    : rank_(rank), ranks_(ranks), stream_(stream) {
  ask_for_repeatable_sums();
  ncclUniqueId id{};
  invitation.copy(id.internal, sizeof(id.internal));
  check_nccl(ncclCommInitRank(&handle_, ranks, id, rank));
}

Group::~Group() {
  // An orderly end waits for the other ranks, which may not have failed with this one.
  if (std::uncaught_exceptions() > 0) {
    ncclCommAbort(handle_);
    return;
  }
  try {
    wait();
    ncclCommDestroy(handle_);
  } catch (const std::exception&) {
    ncclCommAbort(handle_);
  }
}

void Group::sum(Out values) {
  const Index count = values.rows * values.columns;
  if (count == 0) return;
  check_nccl(ncclAllReduce(values.data, values.data, count, ncclFloat, ncclSum, handle_, stream_));
}

void Group::exchange_rows(In send, std::span<const Index> send_offsets, Out receive,
                          std::span<const Index> receive_offsets) {
  check_nccl(ncclGroupStart());
  for (int peer = 0; peer < ranks_; ++peer) {
    if (peer == rank_) continue;
    const Index sent = (send_offsets[peer + 1] - send_offsets[peer]) * send.columns;
    const Index received = (receive_offsets[peer + 1] - receive_offsets[peer]) * receive.columns;
    if (sent > 0) {
      check_nccl(ncclSend(send[send_offsets[peer]], sent, ncclFloat, peer, handle_, stream_));
    }
    if (received > 0) {
      check_nccl(
          ncclRecv(receive[receive_offsets[peer]], received, ncclFloat, peer, handle_, stream_));
    }
  }
  check_nccl(ncclGroupEnd());
}

void Group::wait() {
  for (;;) {
    const cudaError_t status = cudaStreamQuery(stream_);
    if (status != cudaErrorNotReady) return check(status);
    ncclResult_t fault = ncclSuccess;
    check_nccl(ncclCommGetAsyncError(handle_, &fault));
    if (fault != ncclInProgress) check_nccl(fault);
    std::this_thread::yield();
  }
}

}  // namespace priorgraph::compute::cuda
