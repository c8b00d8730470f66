#include "recall.hpp"

#include <algorithm>
#include <cfloat>

#include "priorgraph/compute/array.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::graph {

using compute::Dense;
using compute::Device;
using compute::Matrix;

double measure_recall(Device& device, const parallel::Partition& vertices, const Matrix& points,
                      const std::vector<int>& segments, compute::In found) {
  const parallel::Comm& comm = device.comm();
  const Index spacing = vertices.total() / 400 + 1;
  std::vector<Index> rows;
  for (Index i = 0; i < points.rows; ++i) {
    if ((vertices.mine().begin + i) % spacing == 0) rows.push_back(i);
  }
  const Index first = comm.offsets_of(std::ssize(rows))[comm.rank()];
  const Matrix queries = gather_rows(comm, select_rows(points, rows));
  const auto exact = compute::upload(device, Matrix(queries.rows, found.columns, -FLT_MAX));
  // In pieces, since a search makes its own copy of the base.
  constexpr Index kPiece = 1 << 15;
  const auto ids = compute::upload(device, Dense<Index>(queries.rows, found.columns, -1));
  for (Index start = 0; start < points.rows; start += kPiece) {
    const Index count = std::min(kPiece, points.rows - start);
    device.search({.queries = lend(device, queries),
                   .base = lend(device, &points(start, 0), count, points.columns),
                   .segments = segments,
                   .lists = {0, count},
                   .first_ids = {start},
                   .ids = ids,
                   .similarities = exact});
  }
  const Matrix by_rank = gather_rows(comm, download(device, exact));
  const Index k = found.columns / (std::ssize(segments) - 1);
  Index hits = 0;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    for (Index view = 0; view < found.columns; view += k) {
      std::vector<float> best;
      for (Index row = first + i; row < by_rank.rows; row += queries.rows) {
        best.insert(best.end(), &by_rank(row, view), &by_rank(row, view) + k);
      }
      std::ranges::sort(best, std::greater());
      const float* own = found[rows[i]] + view;
      hits += std::count_if(own + 1, own + k, [&](float value) { return value >= best[k - 1]; });
    }
  }
  return static_cast<double>(comm.sum(hits)) /
         static_cast<double>(queries.rows * (std::ssize(segments) - 1) * (k - 1));
}

}  // namespace priorgraph::graph
