#pragma once

/// For host loops that the compiler should vectorise for each kind of processor.
#if defined(__x86_64__) && !defined(__clang__)
// clang-format off
#define PRIORGRAPH_VECTORISED \
  __attribute__((target_clones("avx512f", "avx2", "default"), optimize("vect-cost-model=dynamic")))
// clang-format on
#else
#define PRIORGRAPH_VECTORISED
#endif
