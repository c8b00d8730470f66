#include "best_list.cuh"
#include "kernels.hpp"

// A warp owns one panel of queries, and visits each list that any of them probes. Cells are stored
// by cluster, so a panel's queries probe much the same lists. Similarities live only in registers.
namespace priorgraph::compute::cuda {
namespace {

constexpr int kRowsPerLane = 2;

struct alignas(16) QueryColumn {
  float values[kQueryPanel];
};

// The similarities of the panel's queries to one lane's base rows.
struct Tile {
  float sums[kQueryPanel][kRowsPerLane];
};

struct Visit {
  Index list;
  /// Bit q is set if query q of the panel probes the list.
  unsigned queries;
};

__global__ void pack_panels(In points, Out panels) {
  const Index panel = thread_number() / panels.columns;
  const Index at = thread_number() % panels.columns;
  if (panel >= panels.rows) return;
  const Index height = panels.columns / points.columns;
  const Index row = panel * height + at % height;
  panels[panel][at] = row < points.rows ? points[row][at / height] : 0.F;
}

// The first list after `previous` that any of the queries probes, or else list_count.
__device__ Visit next_visit(const PackedSearch& search, Index first_query, int members,
                            Index previous) {
  if (search.probes.columns == 0) return {previous + 1, (1U << members) - 1};
  Visit mine{search.list_count, 0};
  for (int q = 0; q < members; ++q) {
    for (Index probe = lane(); probe < search.probes.columns; probe += kLanes) {
      const Index list = search.probes[first_query + q][probe] - search.first_list;
      if (list <= previous || list > mine.list) continue;
      mine = {list, (list == mine.list ? mine.queries : 0) | 1U << q};
    }
  }
  const Index list = over_warp(mine.list, [](Index a, Index b) { return a < b ? a : b; });
  return {list, over_warp(mine.list == list ? mine.queries : 0U,
                          [](unsigned a, unsigned b) { return a | b; })};
}

// Adds column by column, in the CPU's order.
__device__ __forceinline__ void add_segment(const PackedSearch& search, int segment,
                                            const float* const (&base)[kRowsPerLane], Tile& tile) {
  const auto* queries = reinterpret_cast<const QueryColumn*>(search.query_panels[warp_number()]);
  const int end = search.segments[segment + 1];
#pragma unroll 2
  for (int j = search.segments[segment]; j < end; ++j) {
    const QueryColumn column = queries[j];
#pragma unroll
    for (int r = 0; r < kRowsPerLane; ++r) {
      const float value = base[r][j * kBasePanel];
#pragma unroll
      for (int q = 0; q < kQueryPanel; ++q) {
        tile.sums[q][r] = fmaf(column.values[q], value, tile.sums[q][r]);
      }
    }
  }
}

// Searches the base rows of a list from `first_row` on, as many as the warp's tiles hold.
__device__ __forceinline__ void search_tile(const PackedSearch& search, Visit visit,
                                            Index first_row) {
  const Index end = search.lists[visit.list + 1];
  const Index row_to_id = search.first_ids[visit.list] - search.lists[visit.list];
  const int k = static_cast<int>(search.ids.columns) / search.views;
  Index rows[kRowsPerLane];
  const float* base[kRowsPerLane];
#pragma unroll
  for (int r = 0; r < kRowsPerLane; ++r) {
    rows[r] = first_row + r * kLanes + lane();
    const Index readable = rows[r] < end ? rows[r] : end - 1;
    base[r] = search.base_panels[readable / kBasePanel] + readable % kBasePanel;
  }
  Tile first_segment{};
  add_segment(search, 0, base, first_segment);
  for (int view = 0; view < search.views; ++view) {
    Tile tile = first_segment;
    if (view > 0) add_segment(search, view, base, tile);
#pragma unroll
    for (int q = 0; q < kQueryPanel; ++q) {
      if ((visit.queries >> q & 1U) == 0) continue;
      const Index query = warp_number() * kQueryPanel + q;
      const BestList<Index> best{search.similarities[query] + view * k,
                                 search.ids[query] + view * k, k};
#pragma unroll
      for (int r = 0; r < kRowsPerLane; ++r) {
        best.offer(rows[r] < end, tile.sums[q][r], rows[r] + row_to_id);
      }
    }
  }
}

// Asking for only four blocks a multiprocessor leaves enough registers for the tiles.
__global__ void __launch_bounds__(kBlockThreads, 4) search_panels(PackedSearch search) {
  const Index first_query = warp_number() * kQueryPanel;
  const Index remaining = search.queries - first_query;
  if (remaining <= 0) return;
  const int members = remaining < kQueryPanel ? static_cast<int>(remaining) : kQueryPanel;
  for (Visit visit = next_visit(search, first_query, members, -1); visit.list < search.list_count;
       visit = next_visit(search, first_query, members, visit.list)) {
    const Index end = search.lists[visit.list + 1];
    for (Index row = search.lists[visit.list]; row < end; row += kRowsPerLane * kLanes) {
      search_tile(search, visit, row);
    }
  }
}

}  // namespace

void pack(cudaStream_t stream, In points, Out panels) {
  launch(stream, panels.rows * panels.columns, pack_panels, points, panels);
}

void search(cudaStream_t stream, const PackedSearch& search) {
  launch(stream, search.query_panels.rows * kLanes, search_panels, search);
}

}  // namespace priorgraph::compute::cuda
