// The vectors of the CPU's kernels. Highway includes this once for each instruction set.
#if defined(PRIORGRAPH_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIORGRAPH_LANES_INL
#undef PRIORGRAPH_LANES_INL
#else
#define PRIORGRAPH_LANES_INL
#endif

#include <hwy/highway.h>

#include "priorgraph/parallel/range.hpp"

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Integers = hn::RebindToSigned<Floats>;
constexpr Index kLanes = hn::MaxLanes(Floats());

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
