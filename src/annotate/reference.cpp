#include "priorgraph/annotate/reference.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::annotate {
namespace {

// Above any real atlas; more usually means that a column of cell names was given.
constexpr Index kMostTypes = 2000;
constexpr int kMostBatches = 5000;

void add_coarse_level(const parallel::Comm& comm, Reference& reference,
                      const std::vector<std::string>& names, std::span<const std::int32_t> codes,
                      parallel::Log& log) {
  Types& types = reference.types;
  compute::Dense<Index> both(types.size(), std::ssize(names));
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (codes[i] >= 0) ++both(reference.labels[i], codes[i]);
  }
  comm.sum_each<Index>(both.values);
  types.coarse_names = names;
  Index straddling = 0;
  for (Index type = 0; type < types.size(); ++type) {
    const auto counts = both.row(type);
    const auto most = std::ranges::max_element(counts);
    if (*most == 0)
      throw InputError("--labels", io::in_quotes(types.names[type]) + " has no coarse label");
    types.coarse_of_type.push_back(static_cast<std::int32_t>(most - counts.begin()));
    straddling += std::accumulate(counts.begin(), counts.end(), -*most);
  }
  if (straddling > 0) {
    log.warn(fmt::format("{} reference cells have another coarse label than most of their type",
                         straddling));
  }
}

}  // namespace

std::vector<std::int32_t> batch_numbers(const parallel::Comm& comm,
                                        std::span<const features::Dataset> datasets,
                                        const std::optional<features::Factor>& column) {
  const Index values = column ? std::ssize(column->levels) + 1 : 1;
  std::vector<std::int32_t> numbers;
  std::vector<int> used(datasets.size() * values);
  Index file = 0;
  for (const Range cells : features::own_cells(comm, datasets)) {
    for (Index i = 0; i < cells.size(); ++i) {
      numbers.push_back(file * values + (column ? column->codes[numbers.size()] + 1 : 0));
      used[numbers.back()] = 1;
    }
    ++file;
  }
  comm.max_each<int>(used);
  std::partial_sum(used.begin(), used.end(), used.begin());
  if (used.back() > kMostBatches) {
    throw InputError("--batch",
                     fmt::format("gives {} batches; the limit is {}", used.back(), kMostBatches));
  }
  for (std::int32_t& number : numbers) number = used[number] - 1;
  return numbers;
}

Reference make_reference(const parallel::Comm& comm, const features::Cells& cells,
                         features::GeneNames genes, std::span<const features::Factor> labels,
                         std::span<const std::int32_t> batches, parallel::Log& log) {
  if (labels.size() > 2) throw InputError("--labels", "takes one level of label, or two");
  const features::Factor& fine =
      *std::ranges::max_element(labels, {}, [](const auto& level) { return level.levels.size(); });
  std::vector<Index> rows;
  std::vector<Index> counts(fine.levels.size());
  for (Index row = 0; row < cells.count(); ++row) {
    if (fine.codes[row] < 0) continue;
    rows.push_back(row);
    ++counts[fine.codes[row]];
  }
  comm.sum_each<Index>(counts);

  Reference reference{cells.subset(rows), std::move(genes)};
  std::vector<std::int32_t> type_of_level;
  for (std::size_t level = 0; level < counts.size(); ++level) {
    type_of_level.push_back(static_cast<std::int32_t>(reference.types.size()));
    if (counts[level] == 0) continue;
    reference.types.names.push_back(fine.levels[level]);
    reference.types.cells.push_back(counts[level]);
  }
  if (!Range{2, kMostTypes + 1}.contains(reference.types.size())) {
    throw InputError("--labels",
                     fmt::format("a reference needs 2 to {} types, but has {}: {}", kMostTypes,
                                 reference.types.size(), io::some_of(reference.types.names)));
  }
  std::vector<std::string> scarce;
  for (Index type = 0; type < reference.types.size(); ++type) {
    if (reference.types.cells[type] < 5) scarce.push_back(reference.types.names[type]);
  }
  if (!scarce.empty())
    log.warn("types with under 5 reference cells are learned poorly: " + io::some_of(scarce));
  for (const Index row : rows) {
    reference.labels.push_back(type_of_level[fine.codes[row]]);
    reference.batches.push_back(batches[row]);
  }
  for (const features::Factor& level : labels) {
    if (&level != &fine)
      add_coarse_level(comm, reference, level.levels, compute::select_rows(level.codes, rows), log);
  }
  return reference;
}

}  // namespace priorgraph::annotate
