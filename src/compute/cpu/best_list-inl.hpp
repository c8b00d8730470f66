// Keeps a query's best k similarities. Highway includes this once for each instruction set.
#if defined(PRIORGRAPH_BEST_LIST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIORGRAPH_BEST_LIST_INL
#undef PRIORGRAPH_BEST_LIST_INL
#else
#define PRIORGRAPH_BEST_LIST_INL
#endif

#include <algorithm>
#include <cfloat>
#include <span>

#include "cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {

// Similarities come in whole panels of this many.
constexpr Index kPanel = 2 * kLanes;
// The base rows whose similarities stay in the first-level cache until they are sifted.
constexpr Index kRun = 512;

// By falling similarity, and then rising id.
struct BestList {
  float* similarities;
  Index* ids;
  Index k;
};

// A value that at least k of the similarities reach: the k-th largest of some groups' maxima.
HWY_INLINE float lower_bound(const float* similarities, Index padded, Index k) {
  if (k > kPanel) return -FLT_MAX;
  const Floats tag;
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

HWY_INLINE void insert(BestList best, float value, Index id) {
  const auto beats = [&](Index i) {
    return value > best.similarities[i] || (value == best.similarities[i] && id < best.ids[i]);
  };
  if (!beats(best.k - 1)) return;
  Index slot = best.k - 1;
  for (; slot > 0 && beats(slot - 1); --slot) {
    best.similarities[slot] = best.similarities[slot - 1];
    best.ids[slot] = best.ids[slot - 1];
  }
  best.similarities[slot] = value;
  best.ids[slot] = id;
}

// For a list of one vector, with no branch to mispredict. At a tie, which only the ids can settle,
// it changes nothing and returns false.
HWY_INLINE bool insert_in_registers(BestList best, const float* similarities,
                                    std::span<const std::int32_t> passed, Index first_id) {
  const Floats floats;
  const Integers integers;
  const auto lane = hn::Iota(integers, 0);
  const auto from_before =
      hn::IndicesFromVec(floats, hn::Max(hn::Sub(lane, hn::Set(integers, 1)), hn::Zero(integers)));
  const auto is_first = hn::FirstN(floats, 1);
  auto values = hn::LoadU(floats, best.similarities);
  // Each lane's old place, or kLanes plus its position among the similarities.
  auto origins = hn::Iota(floats, 0);
  auto ties = hn::FirstN(floats, 0);
  for (const std::int32_t position : passed) {
    const auto value = hn::Set(floats, similarities[position]);
    const auto before = hn::TableLookupLanes(values, from_before);
    const auto shifts = hn::AndNot(is_first, hn::Gt(value, before));
    const auto changes = hn::Gt(value, values);
    ties = hn::Or(ties, hn::Eq(value, values));
    const auto arriving = hn::IfThenElse(shifts, hn::TableLookupLanes(origins, from_before),
                                         hn::Set(floats, static_cast<float>(kLanes + position)));
    origins = hn::IfThenElse(changes, arriving, origins);
    values = hn::IfThenElse(changes, hn::IfThenElse(shifts, before, value), values);
  }
  if (!hn::AllFalse(floats, ties)) return false;
  hn::StoreU(values, floats, best.similarities);
  HWY_ALIGN std::int32_t places[kLanes];
  hn::Store(hn::ConvertTo(integers, origins), integers, places);
  // Entries only move towards the end, so none is overwritten before it is read.
  for (Index i = kLanes - 1; i >= 0; --i) {
    const Index moved = best.ids[places[i] % kLanes];
    const Index is_new = -static_cast<Index>(places[i] >= kLanes);
    best.ids[i] = (moved & ~is_new) | ((first_id + places[i] - kLanes) & is_new);
  }
  return true;
}

// Merges up to kRun similarities, whose padding it overwrites, into the list.
HWY_INLINE void sift(float* similarities, Index count, Index first_id, BestList best) {
  const Floats tag;
  const Integers integers;
  const Index padded = (count + kPanel - 1) / kPanel * kPanel;
  auto top = hn::Set(tag, -FLT_MAX);
  for (Index i = padded - kPanel; i < padded; i += kLanes) {
    const auto is_real = hn::FirstN(tag, std::clamp<Index>(count - i, 0, kLanes));
    hn::Store(hn::IfThenElse(is_real, hn::Load(tag, similarities + i), top), tag, similarities + i);
  }
  for (Index i = 0; i < padded; i += kPanel) {
    top = hn::Max(
        top, hn::Max(hn::Load(tag, similarities + i), hn::Load(tag, similarities + i + kLanes)));
  }
  const auto worst = hn::Set(tag, best.similarities[best.k - 1]);
  const Index promising = hn::CountTrue(tag, hn::Ge(top, worst));
  if (promising == 0) return;
  const auto bar = promising < kLanes
                       ? worst
                       : hn::Max(worst, hn::Set(tag, lower_bound(similarities, padded, best.k)));

  HWY_ALIGN std::int32_t passed[kRun + kLanes];
  Index found = 0;
  for (Index i = 0; i < padded; i += kLanes) {
    const auto passes = hn::Ge(hn::Load(tag, similarities + i), bar);
    hn::StoreU(hn::Compress(hn::Iota(integers, i), hn::RebindMask(integers, passes)), integers,
               passed + found);
    found += hn::CountTrue(tag, passes);
  }
  while (found > 0 && passed[found - 1] >= count) --found;
  const std::span<const std::int32_t> positions(passed, found);
  if (best.k == kLanes && insert_in_registers(best, similarities, positions, first_id)) return;
  for (const std::int32_t position : positions)
    insert(best, similarities[position], first_id + position);
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
