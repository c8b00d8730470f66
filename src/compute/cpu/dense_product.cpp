#include <algorithm>
#include <vector>

#include <cblas.h>

#include "cpu/kernels.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::compute::cpu {
namespace {

constexpr Index kBlockRows = 384;
constexpr Index kBlockColumns = 1024;

void gemm(In a, In b, Out c, Product how) {
  constexpr Index kNarrow = 128;
  constexpr Index kFewTerms = 512;
  if (c.columns <= kNarrow || (how.transpose_a ? a.rows : a.columns) <= kFewTerms)
    return multiply_narrow(a, b, c, how);
  const auto lead = [](Index stride) { return static_cast<int>(std::max<Index>(stride, 1)); };
  cblas_sgemm(CblasRowMajor, how.transpose_a ? CblasTrans : CblasNoTrans,
              how.transpose_b ? CblasTrans : CblasNoTrans, c.rows, c.columns,
              how.transpose_a ? a.rows : a.columns, how.scale, a.data, lead(a.stride), b.data,
              lead(b.stride), how.keep, c.data, lead(c.stride));
}

// a'b for tall a and b: each block of rows gives a partial sum, and these are added in order.
void multiply_tall(In a, In b, Out c, Product how) {
  constexpr Index kMostPartials = 32;
  const Index grain = std::max(kBlockRows, a.rows / kMostPartials + 1);
  const Index blocks = (a.rows + grain - 1) / grain;
  std::vector<float> sums(std::max<Index>(blocks, 1) * c.rows * c.columns);
  const auto partial = [&](Index block) {
    return Out{sums.data() + block * c.rows * c.columns, c.rows, c.columns, c.columns};
  };
  parallel::for_blocks(a.rows, grain, [&](Range rows) {
    gemm(a.row_range(rows), b.row_range(rows), partial(rows.begin / grain),
         {.transpose_a = true, .scale = how.scale});
  });
  for (Index block = 1; block < blocks; ++block) {
    cblas_saxpy(c.rows * c.columns, 1, partial(block).data, 1, sums.data(), 1);
  }
  for (Index i = 0; i < c.rows; ++i) {
    for (Index j = 0; j < c.columns; ++j) {
      c[i][j] = partial(0)[i][j] + (how.keep == 0 ? 0 : how.keep * c[i][j]);
    }
  }
}

}  // namespace

void multiply(In a, In b, Out c, Product how) {
  if (how.transpose_a && c.rows <= kBlockRows) return multiply_tall(a, b, c, how);
  // Split by columns too, so that a few rows keep all threads busy.
  const Index across = (c.columns + kBlockColumns - 1) / kBlockColumns;
  parallel::for_each((c.rows + kBlockRows - 1) / kBlockRows * across, [&](Index block) {
    const Index top = block / across * kBlockRows;
    const Range rows{top, std::min(top + kBlockRows, c.rows)};
    const Range columns = even_share(c.columns, block % across, across);
    gemm(how.transpose_a ? a.column_range(rows) : a.row_range(rows),
         how.transpose_b ? b.row_range(columns) : b.column_range(columns),
         c.row_range(rows).column_range(columns), how);
  });
}

}  // namespace priorgraph::compute::cpu
