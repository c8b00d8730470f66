#include <algorithm>
#include <cfloat>
#include <functional>
#include <numeric>
#include <vector>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
constexpr Index kLanes = hn::MaxLanes(Tag());
// A tile of sums, kQueries by kVectors, fits the registers.
constexpr int kQueries = kLanes == 16 ? 8 : 4;
constexpr int kVectors = 2;
constexpr Index kPanel = kVectors * kLanes;
// The base rows whose similarities stay in the first-level cache until they are sifted.
constexpr Index kRun = 512;

// The base, list by list, in panels of kPanel rows that are stored column by column.
struct Panels {
  std::vector<Index> first_of_list{0};
  hwy::AlignedFreeUniquePtr<float[]> values;
  Index panel_size;

  explicit Panels(const Search& search) : panel_size(kPanel * search.base.columns) {
    const Index lists = search.first_ids.size();
    for (Index list = 0; list < lists; ++list) {
      const Index rows = search.lists[list + 1] - search.lists[list];
      first_of_list.push_back(first_of_list.back() + (rows + kPanel - 1) / kPanel);
    }
    values = hwy::AllocateAligned<float>(first_of_list.back() * panel_size + 1);
    if (!values) throw std::bad_alloc();
    parallel::for_blocks(lists, 16, [&](Range some) {
      for (Index list = some.begin; list < some.end; ++list) pack(search, list);
    });
  }

  float* at(Index list, Index row) const {
    return values.get() + (first_of_list[list] + row / kPanel) * panel_size + row % kPanel;
  }

  void pack(const Search& search, Index list) const {
    std::fill(at(list, 0), at(list + 1, 0), 0.F);
    const In rows = search.base.row_range({search.lists[list], search.lists[list + 1]});
    for (Index row = 0; row < rows.rows; ++row) {
      float* packed = at(list, row);
      for (Index j = 0; j < rows.columns; ++j) packed[j * kPanel] = rows[row][j];
    }
  }
};

// out = start + the inner products of the queries with one panel, over some columns.
HWY_INLINE void tile(const float* const* queries, const float* panel, Range columns,
                     const float* start, float* out) {
  const Tag tag;
  hn::Vec<Tag> sums[kQueries * kVectors];
  const auto place = [](int i) { return i / kVectors * kRun + i % kVectors * kLanes; };
  HWY_UNROLL(16)
  for (int i = 0; i < kQueries * kVectors; ++i) {
    sums[i] = start == nullptr ? hn::Zero(tag) : hn::Load(tag, start + place(i));
  }
  for (Index j = columns.begin; j < columns.end; ++j) {
    HWY_UNROLL(16)
    for (int i = 0; i < kQueries * kVectors; ++i) {
      sums[i] = hn::MulAdd(hn::Set(tag, queries[i / kVectors][j]),
                           hn::Load(tag, panel + j * kPanel + i % kVectors * kLanes), sums[i]);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kQueries * kVectors; ++i) hn::Store(sums[i], tag, out + place(i));
}

// A value that at least k of the similarities reach: the k-th largest of some groups' maxima.
HWY_INLINE float lower_bound(const float* similarities, Index padded, Index k) {
  if (k > kPanel) return -FLT_MAX;
  const Tag tag;
  HWY_ALIGN float maxima[kPanel];
  for (Index lane = 0; lane < kPanel; lane += kLanes) {
    auto top = hn::Load(tag, similarities + lane);
    for (Index i = kPanel; i < padded; i += kPanel) {
      top = hn::Max(top, hn::Load(tag, similarities + i + lane));
    }
    hn::Store(top, tag, maxima + lane);
  }
  float bound = -FLT_MAX;
  for (const float candidate : maxima) {
    Index reached = 0;
    for (Index lane = 0; lane < kPanel; lane += kLanes) {
      reached += hn::CountTrue(tag, hn::Ge(hn::Load(tag, maxima + lane), hn::Set(tag, candidate)));
    }
    bound = std::max(bound, reached >= k ? candidate : -FLT_MAX);
  }
  return bound;
}

// Merges a run of similarities, which it may overwrite, into one sorted list of the best k.
HWY_INLINE void sift(float* similarities, Index count, Index first_id, Index k, float* best,
                     Index* ids) {
  const Tag tag;
  const hn::RebindToSigned<Tag> integers;
  const Index padded = (count + kPanel - 1) / kPanel * kPanel;
  std::fill(similarities + count, similarities + padded, -FLT_MAX);
  auto top = hn::Set(tag, -FLT_MAX);
  for (Index i = 0; i < padded; i += kLanes) top = hn::Max(top, hn::Load(tag, similarities + i));
  const auto worst = hn::Set(tag, best[k - 1]);
  const Index promising = hn::CountTrue(tag, hn::Ge(top, worst));
  if (promising == 0) return;
  const auto bar = promising < kLanes
                       ? worst
                       : hn::Max(worst, hn::Set(tag, lower_bound(similarities, padded, k)));

  HWY_ALIGN std::int32_t passed[kRun + kLanes];
  Index found = 0;
  for (Index i = 0; i < padded; i += kLanes) {
    const auto passes = hn::Ge(hn::Load(tag, similarities + i), bar);
    hn::StoreU(hn::Compress(hn::Iota(integers, i), hn::RebindMask(integers, passes)), integers,
               passed + found);
    found += hn::CountTrue(tag, passes);
  }
  for (Index at = 0; at < found && passed[at] < count; ++at) {
    const float value = similarities[passed[at]];
    const Index id = first_id + passed[at];
    const auto beats = [&](Index i) {
      return value > best[i] || (value == best[i] && id < ids[i]);
    };
    if (!beats(k - 1)) continue;
    Index slot = k - 1;
    for (; slot > 0 && beats(slot - 1); --slot) {
      best[slot] = best[slot - 1];
      ids[slot] = ids[slot - 1];
    }
    best[slot] = value;
    ids[slot] = id;
  }
}

HWY_FLATTEN void search_list(const Search& search, const Panels& panels, Index list,
                             std::span<const Index> queries) {
  HWY_ALIGN float shared[kQueries * kRun];
  HWY_ALIGN float joined[kQueries * kRun];
  const Index views = search.segments.size() - 1;
  const Index k = search.ids.columns / views;
  const Index rows = search.lists[list + 1] - search.lists[list];
  for (Index run = 0; run < rows; run += kRun) {
    const Index count = std::min(kRun, rows - run);
    for (std::size_t group = 0; group < queries.size(); group += kQueries) {
      const Index members = std::min<Index>(kQueries, queries.size() - group);
      const float* points[kQueries];
      for (Index q = 0; q < kQueries; ++q) {
        points[q] = search.queries[queries[group + std::min(q, members - 1)]];
      }
      for (Index view = 0; view < views; ++view) {
        float* out = view == 0 ? shared : joined;
        for (Index i = 0; i < count; i += kPanel) {
          tile(points, panels.at(list, run + i), {search.segments[view], search.segments[view + 1]},
               view == 0 ? nullptr : shared + i, out + i);
        }
        for (Index q = 0; q < members; ++q) {
          const Index query = queries[group + q];
          sift(out + q * kRun, count, search.first_ids[list] + run, k,
               search.similarities[query] + view * k, search.ids[query] + view * k);
        }
      }
    }
  }
}

void search_block(const Search& search, const Panels& panels, Range block) {
  const Index lists = search.first_ids.size();
  if (search.probes.columns == 0) {
    std::vector<Index> queries(block.size());
    std::iota(queries.begin(), queries.end(), block.begin);
    for (Index list = 0; list < lists; ++list) search_list(search, panels, list, queries);
    return;
  }
  // Each query's nearest list goes first: it raises the bar, so that little passes afterwards.
  for (const Range probes : {Range{0, 1}, Range{1, search.probes.columns}}) {
    std::vector<std::vector<Index>> visitors(lists);
    for (Index query = block.begin; query < block.end; ++query) {
      for (Index probe = probes.begin; probe < probes.end; ++probe) {
        const Index list = search.probes[query][probe] - search.first_list;
        if (list >= 0 && list < lists) visitors[list].push_back(query);
      }
    }
    for (Index list = 0; list < lists; ++list) search_list(search, panels, list, visitors[list]);
  }
}

void search_all(const Search& search) {
  const Panels panels(search);
  parallel::for_blocks(search.queries.rows, search.probes.columns == 0 ? 128 : 1024,
                       [&](Range block) { search_block(search, panels, block); });
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(search_all);

void search(const Search& search) { HWY_DYNAMIC_DISPATCH(search_all)(search); }

}  // namespace priorgraph::compute::cpu
#endif
