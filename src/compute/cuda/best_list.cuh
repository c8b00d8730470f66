#pragma once

#include "warp.cuh"

namespace priorgraph::compute::cuda {

/// The best `size` entries so far, by falling value and then rising id, for any size above 0. One
/// warp owns the list, and all its lanes make each call together.
template <class Id>
struct BestList {
  float* values;
  Id* ids;
  int size;

  /// Leaves a list that takes only positive values.
  __device__ void clear() const {
    for (int slot = lane(); slot < size; slot += kLanes) {
      values[slot] = 0;
      ids[slot] = 0;
    }
    __syncwarp();
  }

  /// Each lane brings one candidate, or none. Once the list has settled, few pass the first test.
  __device__ void offer(bool present, float value, Id id) const {
    unsigned waiting = __ballot_sync(kAllLanes, present && beats(value, id, size - 1));
    for (; waiting != 0; waiting &= waiting - 1) {
      const int from = __ffs(static_cast<int>(waiting)) - 1;
      insert(__shfl_sync(kAllLanes, value, from), __shfl_sync(kAllLanes, id, from));
    }
  }

  __device__ bool beats(float value, Id id, int slot) const {
    return value > values[slot] || (value == values[slot] && id < ids[slot]);
  }

  /// Moves the beaten entries down by one, 32 at a time from the end, and fills the gap.
  __device__ void insert(float value, Id id) const {
    for (int end = size; end > 0; end -= kLanes) {
      const int slot = end - 1 - lane();
      const bool changes = slot >= 0 && beats(value, id, slot);
      const bool shifts = slot > 0 && beats(value, id, slot - 1);
      const float new_value = shifts ? values[slot - 1] : value;
      const Id new_id = shifts ? ids[slot - 1] : id;
      __syncwarp();
      if (changes) {
        values[slot] = new_value;
        ids[slot] = new_id;
      }
      __syncwarp();
      if (__ballot_sync(kAllLanes, shifts) != kAllLanes) return;
    }
  }
};

}  // namespace priorgraph::compute::cuda
