#include "priorgraph/parallel/comm.hpp"

#include <algorithm>
#include <exception>
#include <numeric>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/traffic.hpp"

namespace priorgraph::parallel {
namespace {

// MPI counts are ints, so long buffers travel in pieces.
constexpr std::size_t kPieceBytes = std::size_t{1} << 30;

double sent = 0;

template <class T, class Call>
void in_pieces(std::span<T> values, Call call) {
  const std::size_t piece = kPieceBytes / sizeof(T);
  for (std::size_t at = 0; at < values.size(); at += piece) {
    check_mpi(call(values.data() + at, static_cast<int>(std::min(piece, values.size() - at))));
  }
}

template <class T>
MPI_Datatype datatype() {
  if constexpr (std::is_same_v<T, float>) return MPI_FLOAT;
  if constexpr (std::is_same_v<T, double>) return MPI_DOUBLE;
  return sizeof(T) == 4 ? MPI_INT32_T : MPI_INT64_T;
}

template <class T>
void reduce(const Comm& comm, std::span<T> values, MPI_Op operation) {
  if (comm.size() == 1) return;
  sent += values.size_bytes();
  in_pieces(values, [&](T* data, int count) {
    return MPI_Allreduce(MPI_IN_PLACE, data, count, datatype<T>(), operation, comm.handle());
  });
}

}  // namespace

double bytes_sent() { return sent; }

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw std::runtime_error("MPI: " + text.substr(0, length));
}

Comm::Comm(MPI_Comm handle) : handle_(std::make_shared<MPI_Comm>(handle)) {
  if (handle == MPI_COMM_SELF) return;
  check_mpi(MPI_Comm_rank(handle, &rank_));
  check_mpi(MPI_Comm_size(handle, &size_));
}

Comm Comm::own(MPI_Comm handle) {
  Comm comm(handle);
  comm.handle_.reset(new MPI_Comm(handle), [](MPI_Comm* owned) {
    MPI_Comm_free(owned);
    delete owned;
  });
  return comm;
}

Comm Comm::split(int colour) const {
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split(handle(), colour, rank_, &part));
  return own(part);
}

Comm Comm::node() const {
  if (size_ == 1) return *this;
  MPI_Comm part = MPI_COMM_NULL;
  check_mpi(MPI_Comm_split_type(handle(), MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &part));
  return own(part);
}

void Comm::barrier() const {
  if (size_ > 1) check_mpi(MPI_Barrier(handle()));
}

void Comm::agree(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  std::string message;
  std::vector<char> is_input_error{0};
  int ranks_from_end = 0;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    is_input_error[0] = dynamic_cast<const InputError*>(&error) != nullptr ? 1 : 0;
    ranks_from_end = size_ - rank_;
  }
  const int first_failed = size_ - max(ranks_from_end);
  if (first_failed == size_) return;
  broadcast(message, first_failed);
  broadcast(is_input_error, first_failed);
  if (is_input_error[0] != 0) throw InputError(message);
  throw std::runtime_error(message);
}

template <class T>
void Comm::sum_each(std::span<T> values) const {
  reduce(*this, values, MPI_SUM);
}

template <class T>
void Comm::max_each(std::span<T> values) const {
  reduce(*this, values, MPI_MAX);
}

template void Comm::sum_each(std::span<float>) const;
template void Comm::sum_each(std::span<double>) const;
template void Comm::sum_each(std::span<int>) const;
template void Comm::sum_each(std::span<Index>) const;
template void Comm::max_each(std::span<float>) const;
template void Comm::max_each(std::span<double>) const;
template void Comm::max_each(std::span<int>) const;
template void Comm::max_each(std::span<Index>) const;

void Comm::broadcast(std::string& text, int root) const {
  std::vector<char> bytes(text.begin(), text.end());
  broadcast(bytes, root);
  text.assign(bytes.begin(), bytes.end());
}

std::vector<std::string> Comm::gather_all(const std::vector<std::string>& mine) const {
  std::vector<Index> lengths;
  std::vector<char> bytes;
  for (const std::string& text : mine) {
    lengths.push_back(text.size());
    bytes.insert(bytes.end(), text.begin(), text.end());
  }
  bytes = gather_all(bytes);
  std::vector<std::string> all;
  const char* next = bytes.data();
  for (const Index length : gather_all(lengths)) {
    all.emplace_back(next, length);
    next += length;
  }
  return all;
}

std::vector<Index> Comm::offsets_of(Index count) const {
  if (size_ == 1) return {0, count};
  std::vector<Index> offsets(size_ + 1, 0);
  check_mpi(MPI_Allgather(&count, 1, MPI_INT64_T, &offsets[1], 1, MPI_INT64_T, handle()));
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

std::vector<Index> Comm::exchange_counts(const std::vector<Index>& counts) const {
  if (size_ == 1) return counts;
  std::vector<Index> told(size_);
  check_mpi(MPI_Alltoall(counts.data(), 1, MPI_INT64_T, told.data(), 1, MPI_INT64_T, handle()));
  return told;
}

void Comm::exchange_bytes(const std::vector<std::span<const std::byte>>& sends,
                          const std::vector<std::span<std::byte>>& receives) const {
  std::ranges::copy(sends[rank_], receives[rank_].begin());
  if (size_ == 1) return;
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < size_; ++peer) {
    if (peer == rank_) continue;
    in_pieces(receives[peer], [&](std::byte* data, int count) {
      return MPI_Irecv(data, count, MPI_BYTE, peer, 0, handle(), &requests.emplace_back());
    });
    sent += sends[peer].size();
    in_pieces(sends[peer], [&](const std::byte* data, int count) {
      return MPI_Isend(data, count, MPI_BYTE, peer, 0, handle(), &requests.emplace_back());
    });
  }
  check_mpi(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
}

void Comm::broadcast_bytes(std::span<std::byte> bytes, int root) const {
  if (size_ == 1) return;
  in_pieces(bytes, [&](std::byte* data, int count) {
    return MPI_Bcast(data, count, MPI_BYTE, root, handle());
  });
}

void Comm::gather_bytes(std::span<const std::byte> mine, const std::vector<Index>& offsets,
                        std::span<std::byte> all) const {
  std::vector<std::span<std::byte>> receives(size_);
  for (int peer = 0; peer < size_; ++peer) {
    receives[peer] = all.subspan(offsets[peer], offsets[peer + 1] - offsets[peer]);
  }
  exchange_bytes(std::vector(size_, mine), receives);
}

}  // namespace priorgraph::parallel
