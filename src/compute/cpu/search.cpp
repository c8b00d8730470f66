#include <algorithm>
#include <numeric>
#include <vector>

#include <hwy/aligned_allocator.h>

#include "cpu/fixed_point.hpp"
#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include "cpu/best_list-inl.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {

// A tile of sums, kQueries by a panel, fits the registers.
constexpr int kQueries = kLanes == 16 ? 8 : 4;
constexpr int kVectors = kPanel / kLanes;

// The base, list by list, in panels of kPanel rows that are stored pair by pair.
struct Panels {
  FixedPoint points;
  std::vector<Index> first_of_list{0};
  hwy::AlignedFreeUniquePtr<std::int32_t[]> pairs;

  explicit Panels(const Search& search) : points(search.base, search.segments) {
    const Index lists = std::ssize(search.first_ids);
    for (Index list = 0; list < lists; ++list) {
      const Index rows = search.lists[list + 1] - search.lists[list];
      first_of_list.push_back(first_of_list.back() + (rows + kPanel - 1) / kPanel);
    }
    pairs = hwy::AllocateAligned<std::int32_t>(first_of_list.back() * kPanel * points.width() + 1);
    if (!pairs) throw std::bad_alloc();
    parallel::for_blocks(lists, 16, [&](Range some) {
      std::fill(at(some.begin, 0), at(some.end, 0), 0);
      for (Index list = some.begin; list < some.end; ++list) {
        for (Index row = search.lists[list]; row < search.lists[list + 1]; ++row)
          points.write(row, at(list, row - search.lists[list]), kPanel);
      }
    });
  }

  std::int32_t* at(Index list, Index row) const {
    const Index panel = first_of_list[list] + row / kPanel;
    return pairs.get() + panel * kPanel * points.width() + row % kPanel;
  }
};

// Some queries, numbered from `first`.
struct Queries {
  const FixedPoint& points;
  Index first;
  Dense<std::int32_t> pairs;
};

using Pairs = hn::Vec<Integers>;

HWY_INLINE Pairs add_pair_products(Pairs a, Pairs b, Pairs sum, [[maybe_unused]] Pairs& more) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Pairs pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
  return sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
  const hn::RepartitionToNarrow<Integers> halves;
  return hn::ReorderWidenMulAccumulate(Integers(), hn::BitCast(halves, a), hn::BitCast(halves, b),
                                       sum, more);
#endif
}

// out = start + unit * the inner products of the queries with one panel, over some pairs.
HWY_INLINE void tile(const std::int32_t* const* queries, const std::int32_t* panel, Range pairs,
                     float unit, const float* start, float* out) {
  const Floats floats;
  const Integers integers;
  hn::Vec<Integers> sums[kQueries * kVectors];
  // Only some processors need a second sum.
  hn::Vec<Integers> more[kQueries * kVectors];
  HWY_UNROLL(16)
  for (int i = 0; i < kQueries * kVectors; ++i) sums[i] = more[i] = hn::Zero(integers);
  HWY_UNROLL(3)
  for (Index j = pairs.begin; j < pairs.end; ++j) {
    HWY_UNROLL(16)
    for (int i = 0; i < kQueries * kVectors; ++i) {
      const auto query = hn::Set(integers, queries[i / kVectors][j]);
      const auto base = hn::Load(integers, panel + j * kPanel + i % kVectors * kLanes);
      sums[i] = add_pair_products(query, base, sums[i], more[i]);
    }
  }
  HWY_UNROLL(16)
  for (int i = 0; i < kQueries * kVectors; ++i) {
    const Index place = i / kVectors * kRun + i % kVectors * kLanes;
    const auto sum = hn::ConvertTo(floats, hn::RearrangeToOddPlusEven(sums[i], more[i]));
    const auto before = start == nullptr ? hn::Zero(floats) : hn::Load(floats, start + place);
    hn::Store(hn::MulAdd(sum, hn::Set(floats, unit), before), floats, out + place);
  }
}

HWY_FLATTEN void search_list(const Search& search, const Panels& panels, const Queries& block,
                             Index list, std::span<const Index> queries) {
  HWY_ALIGN float shared[kQueries * kRun];
  HWY_ALIGN float joined[kQueries * kRun];
  const Index views = std::ssize(search.segments) - 1;
  const Index k = search.ids.columns / views;
  const Index rows = search.lists[list + 1] - search.lists[list];
  for (Index run = 0; run < rows; run += kRun) {
    const Index count = std::min(kRun, rows - run);
    for (std::size_t group = 0; group < queries.size(); group += kQueries) {
      const Index members = std::min<Index>(kQueries, queries.size() - group);
      const std::int32_t* points[kQueries];
      for (Index q = 0; q < kQueries; ++q)
        points[q] = block.pairs.row(queries[group + std::min(q, members - 1)] - block.first).data();
      for (Index view = 0; view < views; ++view) {
        float* out = view == 0 ? shared : joined;
        const float unit = block.points.unit(view) * panels.points.unit(view);
        for (Index i = 0; i < count; i += kPanel) {
          tile(points, panels.at(list, run + i), block.points.pairs_of(view), unit,
               view == 0 ? nullptr : shared + i, out + i);
        }
        for (Index q = 0; q < members; ++q) {
          const Index query = queries[group + q];
          sift(out + q * kRun, count, search.first_ids[list] + run,
               {search.similarities[query] + view * k, search.ids[query] + view * k, k});
        }
      }
    }
  }
}

void search_block(const Search& search, const Panels& panels, const FixedPoint& points,
                  Range rows) {
  Queries block{points, rows.begin, {rows.size(), points.width()}};
  for (Index i = 0; i < rows.size(); ++i)
    points.write(rows.begin + i, block.pairs.row(i).data(), 1);
  const Index lists = std::ssize(search.first_ids);
  if (search.probes.columns == 0) {
    std::vector<Index> queries(rows.size());
    std::iota(queries.begin(), queries.end(), rows.begin);
    for (Index list = 0; list < lists; ++list) search_list(search, panels, block, list, queries);
    return;
  }
  // Each query's nearest list goes first: it raises the bar, so that little passes afterwards.
  for (const Range probes : {Range{0, 1}, Range{1, search.probes.columns}}) {
    std::vector<std::vector<Index>> visitors(lists);
    for (Index query = rows.begin; query < rows.end; ++query) {
      for (Index probe = probes.begin; probe < probes.end; ++probe) {
        const Index list = search.probes[query][probe] - search.first_list;
        if (list >= 0 && list < lists) visitors[list].push_back(query);
      }
    }
    for (Index list = 0; list < lists; ++list)
      search_list(search, panels, block, list, visitors[list]);
  }
}

void search_all(const Search& search) {
  const Panels panels(search);
  const FixedPoint queries(search.queries, search.segments);
  parallel::for_blocks(search.queries.rows, search.probes.columns == 0 ? 128 : 1024,
                       [&](Range rows) { search_block(search, panels, queries, rows); });
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(search_all);

void search(const Search& search) { HWY_DYNAMIC_DISPATCH(search_all)(search); }

}  // namespace priorgraph::compute::cpu
#endif
