#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <mpi.h>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::parallel {

/// Turns an MPI status into an exception.
void check_mpi(int status);

/// A communicator, cheap to copy. All members but the accessors are collective, and must be called
/// from the main thread, unless there is one rank. Element types must be trivially copyable; sizes
/// may exceed 2 GiB.
class Comm {
 public:
  /// Borrows `handle`.
  explicit Comm(MPI_Comm handle);
  /// This rank alone.
  static Comm self() { return Comm(MPI_COMM_SELF); }

  MPI_Comm handle() const { return *handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }
  /// This rank's run of `total` items.
  Range share(Index total) const { return even_share(total, rank_, size_); }

  /// The ranks that give the same colour.
  Comm split(int colour) const;
  /// The ranks on this machine.
  Comm node() const;
  void barrier() const;

  /// Runs rank-local work. If it throws on any rank, every rank throws the first such rank's error,
  /// so that none is left waiting in a later collective.
  void agree(const std::function<void()>& work) const;

  /// Element-wise reductions over ranks, in place, for float, double, int and Index.
  template <class T>
  void sum_each(std::span<T> values) const;
  template <class T>
  void max_each(std::span<T> values) const;
  template <class T>
  T sum(T value) const {
    sum_each<T>({&value, 1});
    return value;
  }
  template <class T>
  T max(T value) const {
    max_each<T>({&value, 1});
    return value;
  }

  template <class T>
  void broadcast(std::vector<T>& values, int root = 0) const {
    Index count = values.size();
    broadcast_bytes(std::as_writable_bytes(std::span(&count, 1)), root);
    values.resize(count);
    broadcast_bytes(std::as_writable_bytes(std::span(values)), root);
  }
  void broadcast(std::string& text, int root = 0) const;

  /// Every rank's values, joined in rank order, on every rank.
  template <class T>
  std::vector<T> gather_all(const std::vector<T>& mine) const {
    const std::vector<Index> offsets = offsets_of(mine.size() * sizeof(T));
    std::vector<T> all(offsets.back() / sizeof(T));
    gather_bytes(std::as_bytes(std::span(mine)), offsets, std::as_writable_bytes(std::span(all)));
    return all;
  }
  std::vector<std::string> gather_all(const std::vector<std::string>& mine) const;

  /// Running totals of each rank's `count`: size() + 1 entries, starting at 0.
  std::vector<Index> offsets_of(Index count) const;

  /// Sends outgoing[r] to rank r; entry r of the result came from rank r.
  template <class T>
  std::vector<std::vector<T>> exchange(std::vector<std::vector<T>> outgoing) const {
    if (size_ == 1) return outgoing;
    std::vector<Index> counts;
    std::vector<std::span<const std::byte>> sends;
    for (const auto& part : outgoing) {
      counts.push_back(part.size());
      sends.push_back(std::as_bytes(std::span(part)));
    }
    std::vector<std::vector<T>> incoming;
    std::vector<std::span<std::byte>> receives;
    incoming.reserve(size_);
    for (const Index count : exchange_counts(counts)) {
      receives.push_back(std::as_writable_bytes(std::span(incoming.emplace_back(count))));
    }
    exchange_bytes(sends, receives);
    return incoming;
  }
  /// Tells rank r counts[r], and returns what each rank told this one.
  std::vector<Index> exchange_counts(const std::vector<Index>& counts) const;
  /// As exchange, where both sides know the sizes. Empty parts cost nothing.
  void exchange_bytes(const std::vector<std::span<const std::byte>>& sends,
                      const std::vector<std::span<std::byte>>& receives) const;

 private:
  static Comm own(MPI_Comm handle);
  void broadcast_bytes(std::span<std::byte> bytes, int root) const;
  void gather_bytes(std::span<const std::byte> mine, const std::vector<Index>& offsets,
                    std::span<std::byte> all) const;

  std::shared_ptr<MPI_Comm> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace priorgraph::parallel
