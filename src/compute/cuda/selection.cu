#include "best_list.cuh"
#include "kernels.hpp"

namespace priorgraph::compute::cuda {
namespace {

constexpr std::int32_t kVacant = -1;

// The table for one row of a * b: a power of two that the row's columns leave half empty.
__device__ Index slots_for(const SparseView& a, const SparseView& b, Index row) {
  Index products = 0;
  for (Index at = a.offsets[row] + lane(); at < a.offsets[row + 1]; at += kLanes) {
    products += b.offsets[a.indices[at] + 1] - b.offsets[a.indices[at]];
  }
  products = warp_sum(products);
  Index slots = kLanes;
  while (slots < 2 * products && slots < 2 * b.columns) slots *= 2;
  return slots;
}

__global__ void find_most_slots(SparseView a, SparseView b, long long* most) {
  if (warp_number() >= a.rows) return;
  const long long slots = slots_for(a, b, warp_number());
  if (lane() == 0) atomicMax(most, slots);
}

// Which slot a column gets may vary between runs. Its sum does not.
__device__ Index claim_slot(std::int32_t* columns, Index slots, std::int32_t column) {
  const auto hash = static_cast<Index>(column * 0x9e3779b97f4a7c15ULL >> 32);
  for (Index slot = hash & (slots - 1);; slot = (slot + 1) & (slots - 1)) {
    const std::int32_t holder = atomicCAS(columns + slot, kVacant, column);
    if (holder == kVacant || holder == column) return slot;
  }
}

__global__ void multiply_and_prune(SparseView a, SparseView b, HashTables tables,
                                   View<std::int32_t> columns, Out values) {
  if (warp_number() >= tables.sums.rows) return;
  std::int32_t* touched = tables.columns[warp_number()];
  float* sums = tables.sums[warp_number()];
  for (Index row = warp_number(); row < a.rows; row += tables.sums.rows) {
    const Index slots = slots_for(a, b, row);
    for (Index slot = lane(); slot < slots; slot += kLanes) {
      touched[slot] = kVacant;
      sums[slot] = 0;
    }
    __syncwarp();
    // One row of b at a time: its columns differ, so no two lanes add to the same sum.
    for (Index at = a.offsets[row]; at < a.offsets[row + 1]; ++at) {
      const Index end = b.offsets[a.indices[at] + 1];
      for (Index next = b.offsets[a.indices[at]] + lane(); next < end; next += kLanes) {
        // Rounded before the addition, as on an x86 CPU, so that both prune the same entries.
        sums[claim_slot(touched, slots, b.indices[next])] +=
            __fmul_rn(a.values[at], b.values[next]);
      }
      __syncwarp();
    }
    const BestList<std::int32_t> best{values[row], columns[row], static_cast<int>(values.columns)};
    best.clear();
    for (Index slot = lane(); slot < slots; slot += kLanes) {
      best.offer(sums[slot] > 0, sums[slot], touched[slot]);
    }
  }
}

__global__ void invert(const std::int32_t* permutation, Index size, std::int32_t* inverse) {
  const Index i = thread_number();
  if (i < size) inverse[permutation[i]] = static_cast<std::int32_t>(i);
}

__global__ void rank_rows(SparseView rows, const std::int32_t* precedence,
                          const std::int32_t* column_with, View<std::int32_t> columns,
                          Out weights) {
  const Index row = warp_number();
  if (row >= rows.rows) return;
  // The outputs first hold the values and the negated precedences.
  const BestList<std::int32_t> best{weights[row], columns[row], static_cast<int>(weights.columns)};
  best.clear();
  const Index end = rows.offsets[row + 1];
  for (Index first = rows.offsets[row]; first < end; first += kLanes) {
    const Index at = first + lane();
    const float value = at < end ? rows.values[at] : 0.F;
    best.offer(value > 0, value, value > 0 ? -precedence[rows.indices[at]] : 0);
  }
  __syncwarp();
  for (int rank = lane(); rank < best.size; rank += kLanes) {
    if (best.values[rank] == 0) continue;
    columns[row][rank] = column_with[-best.ids[rank]];
    weights[row][rank] = static_cast<float>(best.size - rank);
  }
}

}  // namespace

void count_slots(cudaStream_t stream, const SparseView& a, const SparseView& b, long long* slots) {
  launch(stream, a.rows * kLanes, find_most_slots, a, b, slots);
}

void multiply_pruned(cudaStream_t stream, const SparseView& a, const SparseView& b,
                     HashTables tables, View<std::int32_t> columns, Out values) {
  launch(stream, tables.sums.rows * kLanes, multiply_and_prune, a, b, tables, columns, values);
}

void rank_columns(cudaStream_t stream, const SparseView& rows, const std::int32_t* precedence,
                  std::int32_t* column_with, View<std::int32_t> columns, Out weights) {
  launch(stream, rows.columns, invert, precedence, rows.columns, column_with);
  launch(stream, rows.rows * kLanes, rank_rows, rows, precedence, column_with, columns, weights);
}

}  // namespace priorgraph::compute::cuda
