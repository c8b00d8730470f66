#include "text_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "priorgraph/io/cell_file.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "quick_number.hpp"

namespace priorgraph::io {
namespace {

using Role = TextColumns::Role;
using Texts = std::vector<std::string>;

constexpr Index kInspectedBytes = Index{1} << 20;
constexpr Index kInspectedLines = 8;
// The header is held as text, whether it names cells or genes.
constexpr Index kMostColumns = 20'000'000;

std::string read_start(const std::string& path) {
  LineReader reader(path);
  std::string start;
  std::string more;
  Index pieces = 0;
  do {
    reader.next(more, kInspectedBytes);
    start += more;
  } while (!more.empty() && ++pieces < kInspectedLines && std::ssize(start) < kMaxLineBytes &&
           std::ranges::count(start, '\n') < kInspectedLines);
  require_utf8(path, start);
  for (const char delimiter : {',', ';', '\t', ' '}) {
    if (std::ranges::count(start, delimiter) <= kMostColumns * pieces + kMostColumns) continue;
    throw InputError(path, fmt::format("is past the limit of {} columns", kMostColumns));
  }
  return start;
}

/// A spreadsheet's row or column of sums is neither a cell nor a gene.
bool is_total(const std::string& name) {
  constexpr std::array kNames{"TOTAL", "TOTALS", "SUM", "GRAND TOTAL"};
  return name.size() <= 11 && std::ranges::count(kNames, upper_case(name)) > 0;
}

/// Labels given as numbers must not be taken for a gene's expression.
bool is_annotation(const std::string& title) {
  constexpr std::array kTitles{"label",    "labels",         "celltype", "class",       "cluster",
                               "clusters", "seuratclusters", "leiden",   "louvain",     "batch",
                               "donor",    "length",         "entrezid", "entrezgeneid"};
  return title.size() <= 16 && std::ranges::count(kTitles, title_key(title)) > 0;
}

/// Whether a first column of numbers names the rows, as the ids of cell lines or genes do.
bool numbers_are_names(const std::string& title, const Texts& fields, bool has_other_text) {
  constexpr std::array kTitles{"",         "cell",   "barcode", "gene", "line",
                               "cellline", "sample", "name",    "index"};
  const std::string key = title_key(title);
  if (std::ranges::count(kTitles, key) > 0 || key.ends_with("id")) return true;
  const auto is_value = [](const auto& field) {
    return field.find_first_of(".,") != std::string::npos;
  };
  return !has_other_text && std::set(fields.begin(), fields.end()).size() == fields.size() &&
         std::ranges::none_of(fields, is_value);
}

/// Reads the values that are plain numbers followed by the delimiter, up to field `last`, and
/// returns the number of the field at which it stopped. Most of a matrix goes through here.
std::size_t take_plain_values(std::string_view& rest, char delimiter, bool points_are_decimal,
                              std::size_t field, std::size_t last, Entry& entry,
                              std::vector<Entry>& entries) {
  const char* at = rest.data();
  const char* const end = at + rest.size();
  for (; field < last && at != end; ++field, ++entry.feature) {
    if (at[0] == '0' && at[1] == delimiter) {
      at += 2;
      continue;
    }
    const char* next = at;
    if (!take_number(next, end, entry.value) || *next != delimiter || !std::isfinite(entry.value))
      break;
    if (!points_are_decimal && std::find(at, next, '.') != next) break;
    if (entry.value != 0) entries.push_back(entry);
    at = next + 1;
  }
  rest = {at, end};
  return field;
}

/// Returns what is wrong with the row, if anything.
std::string parse_row(FieldScanner& scanner, const TextColumns& columns, ParsedLines& parsed) {
  const std::vector<Role>& roles = columns.roles;
  Entry entry{.cell = static_cast<std::int32_t>(parsed.records)};
  const std::size_t first_text = parsed.texts.size();
  const std::size_t first_entry = parsed.entries.size();
  std::string text;
  std::size_t field = 0;
  std::size_t run_end = 0;
  for (bool more = true; more; ++field) {
    if (field < roles.size() && roles[field] == Role::value) {
      if (run_end <= field)
        run_end = std::find_if(&roles[field], &roles.back() + 1,
                               [](Role role) { return role != Role::value; }) -
                  roles.data();
      field = take_plain_values(scanner.rest(), columns.layout.delimiter,
                                columns.comma != CommaUse::decimal, field, run_end - 1, entry,
                                parsed.entries);
    }
    more = scanner.next_field(text);
    if (scanner.quote_open()) return "a quote is never closed";
    const Role role = field < roles.size() ? roles[field] : Role::unused;
    if (role == Role::text) {
      if (!is_utf8(text)) return in_quotes(text) + " is not UTF-8 text";
      parsed.texts.push_back(text);
    } else if (role == Role::value) {
      const auto value = parse_number(text, columns.comma);
      if (!value || !std::isfinite(*value)) {
        return fmt::format("in column {}, {}", in_quotes(columns.layout.header[field]),
                           value ? "the value " + in_quotes(text) + " is missing or not finite"
                                 : number_problem(text));
      }
      entry.value = static_cast<float>(*value);
      if (entry.value != 0) parsed.entries.push_back(entry);
      ++entry.feature;
    } else if (!text.empty()) {
      return fmt::format("field {}, {}, has no title in the header", field + 1, in_quotes(text));
    }
  }
  if (field < roles.size())
    return fmt::format("has {} fields, but the header has {}; the file may be truncated", field,
                       roles.size());
  if (parsed.texts.size() > first_text && is_total(parsed.texts[first_text])) {
    parsed.texts.resize(first_text);
    parsed.entries.resize(first_entry);
  } else {
    ++parsed.records;
  }
  return "";
}

}  // namespace

TextColumns find_text_columns(const std::string& path) {
  const std::string start = read_start(path);
  TextColumns columns{.layout = find_layout(start)};
  const Texts& header = columns.layout.header;
  // Positive where most of a column is text.
  std::vector<Index> text_votes(header.size());
  std::vector<bool> filled(header.size());
  Texts first_fields;
  CommaEvidence commas;
  FieldScanner scanner(std::string_view(start).substr(columns.layout.body_offset),
                       columns.layout.delimiter);
  for (Texts row; scanner.next_row(row);) {
    first_fields.push_back(row[0]);
    for (std::size_t i = 0; i < std::min(row.size(), header.size()); ++i) {
      filled[i] = filled[i] || !row[i].empty();
      if (is_missing(row[i])) continue;
      const bool numeric = row[i] == "0" ||
                           row[i].find_first_not_of("0123456789.,+-eE") == std::string::npos ||
                           parse_number(row[i], CommaUse::unknown);
      text_votes[i] += numeric ? -1 : 1;
      if (i > 0) commas.add(row[i]);
    }
  }
  columns.comma = commas.verdict(columns.layout.delimiter);

  for (std::size_t i = 0; i < header.size(); ++i) {
    Role role = text_votes[i] > 0 || is_annotation(header[i]) || is_total(header[i]) ? Role::text
                                                                                     : Role::value;
    if (i == 0 && numbers_are_names(header[0], first_fields, std::ranges::max(text_votes) > 0))
      role = Role::text;
    if (header[i].empty() && !filled[i]) role = Role::unused;
    columns.roles.push_back(role);
    if (role != Role::unused)
      (role == Role::text ? columns.text_titles : columns.value_titles).push_back(header[i]);
  }
  while (!columns.roles.empty() && columns.roles.back() == Role::unused) columns.roles.pop_back();
  if (first_fields.empty() || columns.value_titles.empty()) {
    throw InputError(path,
                     "is not a matrix: it needs a header of names, and rows of numbers below it");
  }
  if (columns.roles[0] == Role::text) columns.first_row_names = std::move(first_fields);
  return columns;
}

ParsedLines parse_text_rows(std::string_view lines, const TextColumns& columns) {
  ParsedLines parsed;
  const std::array blanks{columns.layout.delimiter, ' ', '"'};
  FieldScanner scanner(lines, columns.layout.delimiter);
  while (!scanner.rest().empty() && parsed.problem.empty()) {
    parsed.lines = scanner.lines_passed();
    const std::size_t first = scanner.rest().find_first_not_of({blanks.data(), blanks.size()});
    if (first == std::string::npos || scanner.rest()[first] == '\n' ||
        scanner.rest()[first] == '\r') {
      for (std::string nothing; scanner.next_field(nothing);) continue;
    } else {
      parsed.problem = parse_row(scanner, columns, parsed);
    }
  }
  if (parsed.problem.empty()) parsed.lines = scanner.lines_passed();
  return parsed;
}

}  // namespace priorgraph::io
