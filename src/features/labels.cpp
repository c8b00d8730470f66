#include "priorgraph/features/labels.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <fmt/core.h>

#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::features {
namespace {

using parallel::Comm;
using Texts = std::vector<std::string>;

bool is_file(const std::string& path) {
  std::error_code unknown;
  return std::filesystem::exists(path, unknown) && !std::filesystem::is_directory(path, unknown);
}

/// R's read.csv turns the barcode "ACGT-1" into "ACGT.1" where it is a column's name.
std::string cell_key(std::string_view name) {
  std::string key(io::trimmed(name));
  std::ranges::replace(key, '.', '-');
  return key;
}

Texts from_columns(const Comm& comm, std::span<const Dataset> datasets, const std::string& title) {
  const std::vector<Range> own = own_cells(comm, datasets);
  Texts values;
  comm.agree([&] {
    for (std::size_t file = 0; file < datasets.size(); ++file) {
      std::ranges::move(datasets[file].source->column(title, own[file]),
                        std::back_inserter(values));
    }
  });
  return values;
}

/// The column that names the most cells.
std::size_t find_cell_column(const Comm& comm, const io::Table& table, const Texts& cells,
                             const Dataset& dataset) {
  const std::unordered_set<std::string_view> wanted(cells.begin(), cells.end());
  std::vector<Index> hits(table.header.size());
  for (std::size_t column = 0; column < hits.size(); ++column) {
    std::unordered_set<std::string> found;
    for (const Texts& row : table.rows) {
      if (std::string key = cell_key(row[column]); wanted.contains(key))
        found.insert(std::move(key));
    }
    hits[column] =
        std::ranges::count_if(cells, [&](const auto& cell) { return found.contains(cell); });
  }
  comm.sum_each<Index>(hits);
  const auto best = std::ranges::max_element(hits);
  comm.agree([&] {
    if (*best > 0) return;
    const Range first_cells{0, std::min<Index>(3, dataset.cell_count())};
    throw InputError(table.path,
                     fmt::format("names none of the cells of {}, such as {}; its last row is {}",
                                 dataset.path, io::some_of(dataset.source->cell_names(first_cells)),
                                 io::some_of(table.rows.back())));
  });
  return best - hits.begin();
}

std::size_t find_value_column(const io::Table& table, std::size_t cell_column,
                              const std::string& title) {
  if (!title.empty()) {
    const auto exact = std::ranges::find(table.header, title);
    if (exact != table.header.end()) return exact - table.header.begin();
    if (const auto column = table.find_column({title})) return *column;
    throw InputError(table.path, "has no column " + io::in_quotes(title) + ", only " +
                                     io::some_of(table.header, 20));
  }
  // R and pandas write row numbers under an empty title.
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < table.header.size(); ++column) {
    const bool row_numbers = column == 0 && table.header[0].empty();
    if (column != cell_column && !row_numbers) others.push_back(column);
  }
  if (others.size() == 1) return others[0];
  if (const auto column = table.find_column({"label", "labels", "cell_type", "cell_types"}))
    return *column;
  throw InputError(
      table.path, fmt::format("it is unclear which of the columns {} to use; name one as {}:COLUMN",
                              io::some_of(table.header, 20), table.path));
}

Texts from_table(const Comm& comm, std::span<const Dataset> datasets, const std::string& path,
                 const std::string& title) {
  io::Table table;
  comm.agree([&] { table = io::read_table(path); });
  if (table.header.size() < 2) throw InputError(path, "needs a column of cells and one of labels");
  // The header counts as a row, in case the table has none; as a title it matches no cell.
  table.rows.insert(table.rows.begin(), table.header);
  Texts cells = cell_names(comm, datasets);
  for (std::string& cell : cells) cell = cell_key(cell);
  const std::size_t cell_column = find_cell_column(comm, table, cells, datasets[0]);
  const std::size_t value_column = find_value_column(table, cell_column, title);

  // A table that lists the same cells in the same order needs no distinct names.
  const Index total = total_cells(datasets);
  const Index first_row = std::ssize(table.rows) - total + comm.share(total).begin;
  bool in_order = std::ssize(table.rows) == total || std::ssize(table.rows) == total + 1;
  Texts values(cells.size());
  for (std::size_t i = 0; i < cells.size() && in_order; ++i) {
    in_order = cell_key(table.rows[first_row + i][cell_column]) == cells[i];
    values[i] = table.rows[first_row + i][value_column];
  }
  if (comm.max(in_order ? 0 : 1) == 0) return values;

  std::unordered_map<std::string, const std::string*> value_of;
  for (const std::string& cell : cells) value_of[cell] = nullptr;
  comm.agree([&] {
    for (const Texts& row : table.rows) {
      const auto found = value_of.find(cell_key(row[cell_column]));
      if (found == value_of.end()) continue;
      if (found->second != nullptr && *found->second != row[value_column]) {
        throw InputError(path,
                         fmt::format("gives the cell {} both {} and {}; where names repeat, list "
                                     "all cells in the order of the matrix",
                                     io::in_quotes(row[cell_column]), io::in_quotes(*found->second),
                                     io::in_quotes(row[value_column])));
      }
      found->second = &row[value_column];
    }
  });
  for (std::size_t i = 0; i < cells.size(); ++i)
    values[i] = value_of[cells[i]] == nullptr ? "" : *value_of[cells[i]];
  return values;
}

Texts read_values(const Comm& comm, std::span<const Dataset> datasets, const std::string& origin) {
  const auto lacking = std::ranges::find_if(datasets, [&](const Dataset& dataset) {
    return std::ranges::count(dataset.source->column_titles(), origin) == 0;
  });
  if (lacking == datasets.end()) return from_columns(comm, datasets, origin);
  if (comm.max(is_file(origin) ? 1 : 0) == 1) return from_table(comm, datasets, origin, "");
  const std::size_t colon = origin.rfind(':');
  if (colon != std::string::npos && comm.max(is_file(origin.substr(0, colon)) ? 1 : 0) == 1) {
    return from_table(comm, datasets, origin.substr(0, colon), origin.substr(colon + 1));
  }
  throw InputError(
      lacking->path,
      fmt::format("has no cell column '{}', and there is no such file; its columns are {}", origin,
                  io::some_of(lacking->source->column_titles(), 20)));
}

}  // namespace

Factor make_factor(const Comm& comm, const Texts& values) {
  std::set<std::string> levels(values.begin(), values.end());
  for (std::string& level : comm.gather_all(Texts(levels.begin(), levels.end())))
    levels.insert(std::move(level));
  levels.erase("");
  Factor factor{.levels = {levels.begin(), levels.end()}};
  for (const std::string& value : values) {
    factor.codes.push_back(value.empty() ? -1
                                         : std::ranges::lower_bound(factor.levels, value) -
                                               factor.levels.begin());
  }
  return factor;
}

Factor read_factor(const Comm& comm, std::span<const Dataset> datasets, const std::string& origin,
                   parallel::Log& log) {
  Texts values = read_values(comm, datasets, origin);
  for (std::string& value : values) {
    const std::string_view core = io::trimmed(value);
    value = std::string(io::is_missing(core) ? "" : core);
  }
  Factor factor = make_factor(comm, values);
  if (factor.levels.empty())
    throw InputError(datasets[0].path, fmt::format("no cell has a value in '{}'", origin));
  if (const Index missing = comm.sum<Index>(std::ranges::count(factor.codes, -1)); missing > 0) {
    log.note(fmt::format("{} of {} cells are unlabelled in '{}'", missing, total_cells(datasets),
                         origin));
  }
  return factor;
}

}  // namespace priorgraph::features
