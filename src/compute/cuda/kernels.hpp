#pragma once

#include <cuda_runtime_api.h>

#include "priorgraph/compute/view.hpp"

namespace priorgraph::compute::kernel {
struct Any;
}

/// Each function queues kernels on the stream. All pointers are to device memory. No kernel adds
/// floats atomically, so results do not vary between runs.
namespace priorgraph::compute::cuda {

void run(cudaStream_t stream, Index rows, const kernel::Any& kernel);
void multiply(cudaStream_t stream, const SparseView& a, In b, Out c);

void add_moments(cudaStream_t stream, const SparseView& rows, const std::int32_t* groups,
                 View<Index> moments);

/// Sparse rows whose entries may be changed.
struct StoredRows {
  Index rows;
  const Index* offsets;
  std::int32_t* indices;
  float* values;
};
/// In place; an entry that is dropped gets the index -1. Each warp works in one row of `notes`,
/// which has a zero for each gene.
void normalise(cudaStream_t stream, StoredRows rows, const std::int32_t* gene_of_feature,
               float log_of_base, View<std::int32_t> notes, Index* lengths);
/// Copies the entries that were not dropped.
void pack(cudaStream_t stream, StoredRows from, StoredRows to);

/// Raises `slots` to the size of hash table that the fullest row of a * b needs.
void count_slots(cudaStream_t stream, const SparseView& a, const SparseView& b, long long* slots);
/// Each warp keeps its hash table in one row of both.
struct HashTables {
  View<std::int32_t> columns;
  Out sums;
};
void multiply_pruned(cudaStream_t stream, const SparseView& a, const SparseView& b,
                     HashTables tables, View<std::int32_t> columns, Out values);

/// `column_with` is working memory, as long as `precedence`.
void rank_columns(cudaStream_t stream, const SparseView& rows, const std::int32_t* precedence,
                  std::int32_t* column_with, View<std::int32_t> columns, Out weights);

/// Points are searched in panels: runs of this many rows, stored column by column.
constexpr int kQueryPanel = 8;
constexpr int kBasePanel = 32;
/// Writes one panel to each row of `panels`.
void pack(cudaStream_t stream, In points, Out panels);

/// A Search with its points in panels.
struct PackedSearch {
  In query_panels;
  In base_panels;
  int views;
  const int* segments;
  Index list_count;
  const Index* lists;
  const Index* first_ids;
  View<const Index> probes;
  Index first_list;
  Index queries;
  View<Index> ids;
  Out similarities;
};
void search(cudaStream_t stream, const PackedSearch& search);

}  // namespace priorgraph::compute::cuda
