#include "priorgraph/compute/row_kernels.hpp"

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

// Highway compiles this file once for each instruction set; the compiler vectorises the loops.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/row_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace priorgraph::compute::cpu::HWY_NAMESPACE {

struct OneThread {
  static constexpr bool kAlone = true;

  static int first() { return 0; }
  static int step() { return 1; }
  template <class T>
  static T sum(T value) {
    return value;
  }
  static float max(float value) { return value; }
  static Index slot(bool wanted, Index& next) {
    next += static_cast<Index>(wanted);
    return next - static_cast<Index>(wanted);
  }
  static void meet() {}
};

// By value, so that the compiler knows that no store changes the kernel's own fields.
template <class Kernel>
HWY_FLATTEN void run_kernel(const Kernel kernel, Range rows) {
  for (Index row = rows.begin; row < rows.end; ++row) kernel(row, OneThread{});
}

void run_rows(const kernel::Any& any, Range rows) {
  std::visit([rows](const auto& kernel) { run_kernel(kernel, rows); }, any.which());
}

}  // namespace priorgraph::compute::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace priorgraph::compute::cpu {

HWY_EXPORT(run_rows);

void run(Index rows, const kernel::Any& kernel) {
  parallel::for_blocks(rows, 384, [&](Range block) {
    HWY_DYNAMIC_DISPATCH(run_rows)(kernel, block);
  });
}

}  // namespace priorgraph::compute::cpu
#endif
