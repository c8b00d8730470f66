#pragma once

#include <algorithm>
#include <vector>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::parallel {

/// Items numbered from 0 over all ranks, each rank owning one run of them.
class Partition {
 public:
  /// Collective.
  Partition(Comm comm, Index local_count)
      : comm_(std::move(comm)), offsets_(comm_.offsets_of(local_count)) {}

  const Comm& comm() const { return comm_; }
  Index total() const { return offsets_.back(); }
  Range of(int rank) const { return {offsets_[rank], offsets_[rank + 1]}; }
  Range mine() const { return of(comm_.rank()); }
  int owner(Index item) const {
    return static_cast<int>(std::ranges::upper_bound(offsets_, item) - offsets_.begin()) - 1;
  }

 private:
  Comm comm_;
  std::vector<Index> offsets_;
};

}  // namespace priorgraph::parallel
