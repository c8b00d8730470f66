#include "kernels.hpp"
#include "priorgraph/compute/series.hpp"
#include "warp.cuh"

namespace priorgraph::compute::cuda {
namespace {

// A row of stored entries, and a warp's note for each gene of the entry that stands for it.
struct Row {
  std::int32_t* indices;
  float* values;
  int count;
  std::int32_t* notes;

  // Earlier entries make higher notes, and 0 is none.
  __device__ int note_of(int entry) const { return count - entry; }
  __device__ int first_of(std::int32_t gene) const { return count - notes[gene]; }
};

// Turns features into genes, or into -1, and logs into counts.
__device__ void find_genes(Row row, const std::int32_t* gene_of_feature, float log_of_base) {
  for (int j = lane(); j < row.count; j += kLanes) {
    if (log_of_base > 0) row.values[j] = series_expm1(row.values[j] * log_of_base);
    const std::int32_t gene = row.values[j] == 0 ? -1 : gene_of_feature[row.indices[j]];
    row.indices[j] = gene;
    if (gene >= 0) atomicMax(row.notes + gene, row.note_of(j));
  }
  __syncwarp();
}

// Adds each repeat to its gene's first entry, one at a time and in the CPU's order.
__device__ void sum_repeats(Row row) {
  for (int start = 0; start < row.count; start += kLanes) {
    const int j = start + lane();
    const bool repeats = j < row.count && row.indices[j] >= 0 && row.first_of(row.indices[j]) != j;
    for (unsigned waiting = __ballot_sync(kAllLanes, repeats); waiting != 0;
         waiting &= waiting - 1) {
      if (lane() == __ffs(static_cast<int>(waiting)) - 1) {
        row.values[row.first_of(row.indices[j])] += row.values[j];
        row.indices[j] = -1;
      }
      __syncwarp();
    }
  }
  __syncwarp();
}

// Also clears the notes. Returns the number of genes.
__device__ int take_log(Row row) {
  double total = 0;
  int genes = 0;
  for (int j = lane(); j < row.count; j += kLanes) {
    if (row.indices[j] < 0) continue;
    row.notes[row.indices[j]] = 0;
    total += row.values[j];
    ++genes;
  }
  const float factor = size_factor(warp_sum(total));
  for (int j = lane(); j < row.count; j += kLanes) {
    if (row.indices[j] >= 0) row.values[j] = log_normalised(row.values[j], factor);
  }
  __syncwarp();
  return warp_sum(genes);
}

__global__ void normalise_rows(StoredRows rows, const std::int32_t* gene_of_feature,
                               float log_of_base, View<std::int32_t> notes, Index* lengths) {
  if (warp_number() >= notes.rows) return;
  for (Index i = warp_number(); i < rows.rows; i += notes.rows) {
    const Row row{rows.indices + rows.offsets[i], rows.values + rows.offsets[i],
                  static_cast<int>(rows.offsets[i + 1] - rows.offsets[i]), notes[warp_number()]};
    find_genes(row, gene_of_feature, log_of_base);
    sum_repeats(row);
    const int genes = take_log(row);
    if (lane() == 0) lengths[i] = genes;
  }
}

__global__ void pack_rows(StoredRows from, StoredRows to) {
  const Index i = warp_number();
  if (i >= from.rows) return;
  for (Index at = from.offsets[i] + lane(), next = to.offsets[i]; next < to.offsets[i + 1];
       at += kLanes) {
    const bool kept = at < from.offsets[i + 1] && from.indices[at] >= 0;
    const Index slot = warp_slot(kept, next);
    if (!kept) continue;
    to.indices[slot] = from.indices[at];
    to.values[slot] = from.values[at];
  }
}

}  // namespace

void normalise(cudaStream_t stream, StoredRows rows, const std::int32_t* gene_of_feature,
               float log_of_base, View<std::int32_t> notes, Index* lengths) {
  launch(stream, notes.rows * kLanes, normalise_rows, rows, gene_of_feature, log_of_base, notes,
         lengths);
}

void pack(cudaStream_t stream, StoredRows from, StoredRows to) {
  launch(stream, from.rows * kLanes, pack_rows, from, to);
}

}  // namespace priorgraph::compute::cuda
