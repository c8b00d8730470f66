#include "priorgraph/features/dataset.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "priorgraph/compute/vectorised.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

constexpr float kLargestValue = 1e30F;
// As a natural log; that of 70 billion.
constexpr float kLargestLog = 25;

PRIORGRAPH_VECTORISED std::uint32_t largest_bits(std::span<const float> values,
                                                 std::uint32_t mask) {
  std::uint32_t largest = 0;
  for (const float value : values)
    largest = std::max(largest, std::bit_cast<std::uint32_t>(value) & mask);
  return largest;
}

[[noreturn]] void refuse_value(const Dataset& dataset, Index cell, Index feature, float value) {
  const char* problem =
      "is too large for the scale of the other values; set --scale if that is wrong";
  if (value < 0) problem = "is negative";
  if (!std::isfinite(value)) problem = "is missing or not finite";
  throw InputError(
      dataset.path,
      fmt::format("in {}, the value {} of cell {} and gene {} {}", dataset.matrix, value,
                  io::in_quotes(dataset.source->cell_names({cell, cell + 1})[0]),
                  io::in_quotes(dataset.genes[0].names[feature]), problem));
}

}  // namespace

Dataset open_dataset(const parallel::Comm& comm, const std::string& path,
                     const DatasetOptions& options, parallel::Log& log) {
  return choose_dataset(comm, path, io::open_cell_file(comm, path, options.file), options, log);
}

void check_values(const Dataset& dataset, Index first_cell, compute::SparseRows& rows) {
  const double base = log_of_base(dataset.values.scale);
  // As integers, NaN and negative values lie above all others.
  const std::uint32_t mask = dataset.values.scale == Scale::scaled ? ~0U >> 1 : ~0U;
  const auto largest = std::bit_cast<std::uint32_t>(
      base > 0 ? static_cast<float>(kLargestLog / base) : kLargestValue);
  const auto misfits = [=](float value) {
    return (std::bit_cast<std::uint32_t>(value) & mask) > largest ? 1 : 0;
  };
  constexpr Index kGrain = Index{1} << 18;
  std::vector<int> suspect(rows.entries() / kGrain + 1);
  parallel::for_blocks(rows.entries(), kGrain, [&](Range run) {
    const auto values = std::span(rows.values).subspan(run.begin, run.size());
    suspect[run.begin / kGrain] = largest_bits(values, mask) > largest ? 1 : 0;
  });
  if (std::ranges::count(suspect, 1) == 0) return;
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at) {
      if (misfits(rows.values[at]) == 0 || rows.values[at] == 0) continue;
      const bool is_gene = !dataset.genes[0].names[rows.indices[at]].empty();
      if (is_gene) refuse_value(dataset, first_cell + row, rows.indices[at], rows.values[at]);
      // Antibodies are often on a scale of their own.
      rows.values[at] = 0;
    }
  }
}

compute::SparseRows read_checked(const Dataset& dataset, Range cells) {
  compute::SparseRows rows = dataset.source->read(cells);
  check_values(dataset, cells.begin, rows);
  return rows;
}

Index cells_per_block(double entries_per_cell, Index block_entries) {
  // The sample may have met only empty droplets, so the number of cells is bounded too.
  constexpr Index kMostCells = 4096;
  return std::clamp<Index>(block_entries / (entries_per_cell + 1), 1, kMostCells);
}

Index total_cells(std::span<const Dataset> datasets) {
  Index total = 0;
  for (const Dataset& dataset : datasets) total += dataset.cell_count();
  return total;
}

std::vector<Range> own_cells(const parallel::Comm& comm, std::span<const Dataset> datasets) {
  const Range share = comm.share(total_cells(datasets));
  std::vector<Range> own;
  Index first = 0;
  for (const Dataset& dataset : datasets) {
    const auto local = [&](Index id) {
      return std::clamp<Index>(id - first, 0, dataset.cell_count());
    };
    own.push_back({local(share.begin), local(share.end)});
    first += dataset.cell_count();
  }
  return own;
}

std::vector<std::string> cell_names(const parallel::Comm& comm, std::span<const Dataset> datasets) {
  const std::vector<Range> own = own_cells(comm, datasets);
  std::vector<std::string> names;
  comm.agree([&] {
    for (std::size_t file = 0; file < datasets.size(); ++file) {
      std::ranges::move(datasets[file].source->cell_names(own[file]), std::back_inserter(names));
    }
  });
  return names;
}

}  // namespace priorgraph::features
