#include "priorgraph/evaluate/label_metrics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::evaluate {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double ratio(double part, double whole, double otherwise = kUndefined) {
  return whole > 0 ? part / whole : otherwise;
}

double calibration_gap(const parallel::Comm& comm, std::span<const ScoredCell> cells) {
  constexpr int kBins = 10;
  std::array<double, kBins> gaps{};
  for (const ScoredCell& cell : cells) {
    if (cell.truth < 0) continue;
    gaps[std::min(static_cast<int>(cell.confidence * kBins), kBins - 1)] +=
        cell.confidence - (cell.best == cell.truth ? 1.0 : 0.0);
  }
  comm.sum_each<double>(gaps);
  return std::accumulate(gaps.begin(), gaps.end(), 0.0,
                         [](double sum, double gap) { return sum + std::abs(gap); });
}

// Adds each point's distance from `point` to `distances`; points are stored by coordinate.
PRIORGRAPH_VECTORISED
void add_squared_distances(const compute::Matrix& by_coordinate, Index point,
                           float* __restrict distances) {
  for (Index j = 0; j < by_coordinate.rows; ++j) {
    const float* row = &by_coordinate(j, 0);
    const float own = row[point];
    for (Index i = 0; i < by_coordinate.columns; ++i)
      distances[i] += (row[i] - own) * (row[i] - own);
  }
}

}  // namespace

LabelMetrics score_labels(const parallel::Comm& comm, std::span<const ScoredCell> cells,
                          Index types) {
  const auto count = [&](auto holds) {
    return comm.sum<Index>(std::ranges::count_if(cells, holds));
  };
  LabelMetrics metrics{
      .scored_cells = count([](const ScoredCell& cell) { return cell.truth >= 0; }),
      .new_type_cells =
          count([](const ScoredCell& cell) { return cell.truth == ScoredCell::kNewType; }),
      .unlabelled_cells =
          count([](const ScoredCell& cell) { return cell.truth == ScoredCell::kUnlabelled; }),
      .confusion = {types, types}};
  for (const ScoredCell& cell : cells) {
    if (cell.truth >= 0) ++metrics.confusion(cell.truth, cell.best);
  }
  comm.sum_each<Index>(metrics.confusion.values);

  const auto scored = static_cast<double>(metrics.scored_cells);
  double right = 0, chance = 0, present = 0, f1 = 0, weighted_f1 = 0, recall = 0;
  for (Index type = 0; type < types; ++type) {
    double truly = 0, called = 0;
    for (Index other = 0; other < types; ++other) {
      truly += metrics.confusion(type, other);
      called += metrics.confusion(other, type);
    }
    const double hits = metrics.confusion(type, type);
    metrics.types.push_back({static_cast<Index>(truly), ratio(hits, called), ratio(hits, truly),
                             ratio(2 * hits, truly + called)});
    if (truly == 0) continue;
    right += hits;
    chance += truly * called / scored;
    present += 1;
    f1 += metrics.types.back().f1;
    weighted_f1 += truly * metrics.types.back().f1;
    recall += hits / truly;
  }
  metrics.accuracy = ratio(right, scored);
  metrics.kappa = ratio(right - chance, scored - chance);
  metrics.macro_f1 = ratio(f1, present);
  metrics.weighted_f1 = ratio(weighted_f1, scored);
  metrics.mean_type_accuracy = ratio(recall, present);
  metrics.calibration_error = ratio(calibration_gap(comm, cells), scored);
  metrics.unknown_among_scored =
      ratio(count([](const ScoredCell& cell) { return cell.unknown && cell.truth >= 0; }), scored);
  metrics.unknown_among_new = ratio(count([](const ScoredCell& cell) {
                                      return cell.unknown && cell.truth == ScoredCell::kNewType;
                                    }),
                                    metrics.new_type_cells);
  return metrics;
}

double silhouette(const parallel::Comm& comm, const compute::Matrix& points,
                  std::span<const std::int32_t> groups, std::span<const compute::Key> keys) {
  constexpr float kSample = 2000;
  const float share = kSample / static_cast<float>(comm.sum(points.rows));
  std::vector<Index> rows;
  std::vector<std::int32_t> group_of;
  for (Index i = 0; i < points.rows; ++i) {
    if (groups[i] < 0 || compute::uniform(compute::mix(keys[i])) >= share) continue;
    rows.push_back(i);
    group_of.push_back(groups[i]);
  }
  const compute::Matrix sample = transpose(gather_rows(comm, select_rows(points, rows)));
  group_of = comm.gather_all(group_of);
  std::vector<double> sizes(group_of.empty() ? 0 : std::ranges::max(group_of) + 1);
  for (const std::int32_t group : group_of) ++sizes[group];
  if (std::ranges::count_if(sizes, [](double size) { return size > 0; }) < 2) return kUndefined;

  std::vector<double> widths(sample.columns);
  parallel::for_each(sample.columns, [&](Index i) {
    std::vector<float> distances(sample.columns);
    add_squared_distances(sample, i, distances.data());
    std::vector<double> sums(sizes.size());
    for (Index other = 0; other < sample.columns; ++other)
      sums[group_of[other]] += std::sqrt(distances[other]);
    double between = std::numeric_limits<double>::max();
    for (std::int32_t group = 0; group < std::ssize(sizes); ++group) {
      if (group != group_of[i])
        between = std::min(between, ratio(sums[group], sizes[group], between));
    }
    const double within = ratio(sums[group_of[i]], sizes[group_of[i]] - 1, between);
    widths[i] = ratio(between - within, std::max(between, within), 0);
  });
  return std::accumulate(widths.begin(), widths.end(), 0.0) / static_cast<double>(sample.columns);
}

}  // namespace priorgraph::evaluate
