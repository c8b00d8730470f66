#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "priorgraph/compute/normalise.hpp"
#include "priorgraph/compute/view.hpp"
#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::compute {

namespace kernel {
struct Any;
}

/// c = scale * a * b + keep * c, with at most one side transposed. With keep = 0, c is not read.
struct Product {
  bool transpose_a = false;
  bool transpose_b = false;
  float scale = 1;
  float keep = 0;
};

/// A search for the largest inner products, in several views at once. The columns of the points
/// fall into segments; view 0 is segment 0, and view v is segment 0 with segment v. The CPU rounds
/// each segment to 15 bits of its longest row, so near ties may fall either way.
struct Search {
  In queries;
  In base;
  /// The first column of each segment, then the column count. In host memory.
  std::vector<int> segments;
  /// The first base row of each list, then the row count. In host memory.
  std::vector<Index> lists;
  /// What to call the first row of each list; the others count on from it. In host memory.
  std::vector<Index> first_ids;
  /// The lists that each query searches, where entry p stands for list p - first_list and those
  /// out of range are skipped. With no columns, every query searches every list.
  View<const Index> probes;
  Index first_list = 0;
  /// The best k so far for each query, view after view, by falling similarity and then rising id.
  /// The search updates them; they start at -1 and -FLT_MAX.
  View<Index> ids;
  Out similarities;
};

/// Where arithmetic happens, for the ranks of one communicator. Algorithms are written once above
/// this interface. Views point into this device's memory and may have no rows. Calls take effect
/// in order, and a copy to the host waits for them. Any thread may make those that are not
/// collective.
class Device {
 public:
  explicit Device(parallel::Comm comm) : comm_(std::move(comm)) {}
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const parallel::Comm& comm() const { return comm_; }
  virtual std::string name() const = 0;
  virtual bool uses_host_memory() const = 0;
  /// The bytes that could still be allocated, where the device has memory of its own.
  virtual std::optional<std::size_t> free_memory() { return std::nullopt; }

  /// Filled with zeros.
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  /// Either side may be host memory, which is free for reuse when the call returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;

  /// Takes stored rows from the host, and does what compute::normalise does.
  virtual SparseArray normalise(SparseRows stored, const Normalisation& how) = 0;
  /// Adds each row to its group's row of `moments`, which has 1 or kMoments sums for each column;
  /// see moments.hpp. `groups` is in host memory, and rows of a negative group are skipped.
  virtual void add_moments(const SparseView& rows, std::span<const std::int32_t> groups,
                           View<Index> moments) = 0;

  virtual void multiply(In a, In b, Out c, Product how) = 0;
  /// c = a * b
  virtual void multiply(const SparseView& a, In b, Out c) = 0;
  /// The largest entries in each row of a * b, for a and b that are not negative, in no set order.
  /// Ties go to the lower column, and short rows are padded with the value 0. No row of b repeats a
  /// column.
  virtual void multiply_pruned(const SparseView& a, const SparseView& b, View<std::int32_t> columns,
                               Out values) = 0;
  virtual void search(const Search& search) = 0;
  /// The columns of each row's largest positive values, in falling order, with ties going to the
  /// higher `precedence` (a permutation of the columns). Rank r, from 0, gets the weight
  /// `weights.columns - r`. Short rows are padded with column 0 and weight 0.
  virtual void rank_columns(const SparseView& rows, const std::int32_t* precedence,
                            View<std::int32_t> columns, Out weights) = 0;
  /// Runs a kernel of row_kernels.hpp on rows [0, rows).
  virtual void run(Index rows, const kernel::Any& kernel) = 0;

  /// In place, on contiguous rows. Collective.
  virtual void sum_over_ranks(Out values) = 0;
  /// Sends rank r the rows [send_offsets[r], send_offsets[r + 1]), and receives likewise. Rows are
  /// contiguous; offsets are in host memory. Collective.
  virtual void exchange_rows(In send, std::span<const Index> send_offsets, Out receive,
                             std::span<const Index> receive_offsets) = 0;

 private:
  parallel::Comm comm_;
};

enum class DeviceChoice { kAuto, kCpu, kCuda };

/// kAuto takes GPUs if every rank can have its own. kCuda throws InputError if not. Collective.
std::unique_ptr<Device> open_device(const parallel::Comm& comm, DeviceChoice choice);
/// A device whose communicator is this rank alone, for independent tasks. The ranks of `comm` on a
/// machine are spread over its GPUs, and may share one. Collective.
std::unique_ptr<Device> open_own_device(const parallel::Comm& comm, DeviceChoice choice);

}  // namespace priorgraph::compute
