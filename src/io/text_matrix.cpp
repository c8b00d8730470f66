// open_text_matrix: a CSV or TSV matrix, either way round.
#include <algorithm>
#include <set>

#include "formats.hpp"
#include "orientation.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "source_parts.hpp"
#include "text_rows.hpp"

namespace priorgraph::io {
namespace {

using Texts = std::vector<std::string>;

/// The text columns of all rows.
struct RowTexts {
  Index rows = 0;
  std::vector<NameColumn> columns;
};

/// Reads the whole file, and adds the entries of `cells` to `store`.
RowTexts scan_file(const std::string& path, const TextColumns& columns, bool cells_in_rows,
                   Range cells, EntryStore& store) {
  RowTexts texts;
  for (const std::string& title : columns.text_titles) texts.columns.push_back({title, {}});
  const Index width = columns.value_titles.size();
  const auto take = [&](ParsedLines& parsed) {
    const Index first_row = texts.rows;
    texts.rows += parsed.records;
    if (texts.rows == 0) return;
    require_within_limits(path, cells_in_rows ? texts.rows : width,
                          cells_in_rows ? width : texts.rows);
    for (std::size_t i = 0; i < parsed.texts.size(); ++i) {
      texts.columns[i % texts.columns.size()].names.push_back(std::move(parsed.texts[i]));
    }
    std::size_t kept = 0;
    for (Entry entry : parsed.entries) {
      entry.cell += static_cast<std::int32_t>(first_row);
      if (!cells_in_rows) std::swap(entry.cell, entry.feature);
      parsed.entries[kept] = entry;
      kept += cells.contains(entry.cell) ? 1 : 0;
    }
    store.add(std::span(parsed.entries).first(kept));
  };
  parse_lines(
      path, columns.layout.body_offset, columns.layout.lines_before_body,
      [&](std::string_view lines) { return parse_text_rows(lines, columns); }, take);
  if (texts.rows == 0) throw InputError(path, "has no rows of numbers below its header");
  return texts;
}

class TextMatrix final : public ScannedMatrix {
 public:
  TextMatrix(std::string path, TextColumns columns, bool cells_in_rows)
      : path_(std::move(path)), columns_(std::move(columns)), cells_in_rows_(cells_in_rows) {}

  /// The number of rows is known only after this.
  RowTexts scan_first(bool keep_values) {
    const Range kept{0, keep_values ? kMaxCells : 0};
    EntryStore store;
    RowTexts texts = scan_file(path_, columns_, cells_in_rows_, kept, store);
    rows_ = texts.rows;
    adopt(kept, std::move(store));
    return texts;
  }

  Index cell_count() const override {
    return cells_in_rows_ ? rows_ : std::ssize(columns_.value_titles);
  }
  Index feature_count() const override {
    return cells_in_rows_ ? std::ssize(columns_.value_titles) : rows_;
  }

 private:
  void scan(Range cells, EntryStore& store) override {
    if (scan_file(path_, columns_, cells_in_rows_, cells, store).rows != rows_) {
      throw InputError(path_, "changed while it was being read");
    }
  }

  std::string path_;
  TextColumns columns_;
  bool cells_in_rows_;
  Index rows_ = 0;
};

/// Puts the column that names the rows first, numbering them if there is none.
void put_names_first(RowTexts& texts, const TextColumns& columns) {
  std::vector<NameColumn>& all = texts.columns;
  const auto numbers_rows = [&](const NameColumn& column) {
    const auto numbered_from = [&](Index first) {
      return column.names.front() == std::to_string(first) &&
             column.names.back() == std::to_string(first + texts.rows - 1);
    };
    return column.title.empty() && (numbered_from(0) || numbered_from(1));
  };
  const auto is_distinct = [](const Texts& names) {
    return 10 * std::set(names.begin(), names.end()).size() > 9 * names.size();
  };
  // R and pandas write row numbers in front of a table whose names are a column.
  if (all.size() > 1 && numbers_rows(all[0]) && is_distinct(all[1].names)) all.erase(all.begin());
  const bool names_first = columns.roles[0] != TextColumns::Role::value;
  if (!all.empty() && (names_first || is_distinct(all[0].names))) return;
  NameColumn numbers;
  for (Index row = 0; row < texts.rows; ++row) numbers.names.push_back(std::to_string(row));
  all.insert(all.begin(), std::move(numbers));
}

Orientation detect_orientation(const std::string& path, const TextColumns& columns) {
  Orientation found = orientation_from_names(columns.first_row_names, columns.value_titles);
  if (found != Orientation::automatic) return found;
  EntryStore unused;
  const bool few_columns = std::ssize(columns.value_titles) <= kMaxFeatures;
  RowTexts texts = scan_file(path, columns, few_columns, {}, unused);
  put_names_first(texts, columns);
  const NameColumn& rows = texts.columns[0];
  found = orientation_from_names(rows.names, columns.value_titles);
  if (found == Orientation::automatic)
    found = orientation_from_hints(rows.title, rows.names, columns.value_titles);
  if (found != Orientation::automatic) return found;
  throw InputError(path, "it is unclear whether its rows (" + some_of(rows.names, 3) +
                             ") or its columns (" + some_of(columns.value_titles, 3) +
                             ") are the genes; pass --rows genes or --rows cells");
}

CellTable cell_table_of(std::vector<NameColumn> columns) {
  CellTable table = table_of_names(std::move(columns[0].names));
  columns.erase(columns.begin());
  std::erase_if(columns, [](const NameColumn& column) { return column.title.empty(); });
  for (const NameColumn& column : columns) table.titles.push_back(column.title);
  table.column = [columns = std::move(columns)](const std::string& title, Range cells) {
    const Texts& all = std::ranges::find(columns, title, &NameColumn::title)->names;
    return Texts(all.begin() + cells.begin, all.begin() + cells.end);
  };
  return table;
}

std::shared_ptr<const CellSource> open_source(const std::string& path, const TextColumns& columns,
                                              bool cells_in_rows, bool keep_values) {
  auto matrix = std::make_unique<TextMatrix>(path, columns, cells_in_rows);
  RowTexts rows = matrix->scan_first(keep_values);
  require_within_limits(path, matrix->cell_count(), matrix->feature_count());
  put_names_first(rows, columns);
  std::vector<NameColumn> cells = std::move(rows.columns);
  std::vector<NameColumn> genes{{"header", columns.value_titles}};
  if (!cells_in_rows) std::swap(cells, genes);
  if (genes[0].title.empty()) genes[0].title = "index";
  return make_source(path, std::move(matrix), {.namings = std::move(genes)},
                     cell_table_of(std::move(cells)));
}

}  // namespace

CellFile open_text_matrix(const std::string& path, const FileOptions& options, bool keep_values) {
  const TextColumns columns = find_text_columns(path);
  const bool stated = options.orientation != Orientation::automatic;
  const bool cells_in_rows = (stated ? options.orientation : detect_orientation(path, columns)) ==
                             Orientation::cells_in_rows;
  CellFile file{.format = "csv", .matrices = {{"matrix", [=] {
                                                 return open_source(path, columns, cells_in_rows,
                                                                    keep_values);
                                               }}}};
  if (!stated)
    file.notes.push_back(std::string("by their names, the rows are ") +
                         (cells_in_rows ? "cells" : "genes") + "; --rows overrides this");
  if (columns.text_titles.size() > 1) {
    file.notes.push_back("the columns " + some_of(std::span(columns.text_titles).subspan(1), 8) +
                         " are read as text, not as expression");
  }
  return file;
}

}  // namespace priorgraph::io
