// open_matrix_market: a matrix with its lists of features and barcodes.
#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "formats.hpp"
#include "matrix_market.hpp"
#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

namespace fs = std::filesystem;
using Texts = std::vector<std::string>;

/// The sorted names of the entries of `folder` that pass the test.
template <class Test>
Texts list_folder(const fs::path& folder, Test test) {
  Texts names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    // macOS leaves a "._" twin beside each file in an archive.
    const std::string name = entry.path().filename();
    if (!name.starts_with('.') && test(entry.path())) names.push_back(name);
  }
  if (error) throw InputError(folder, "cannot be read: " + error.message());
  std::ranges::sort(names);
  return names;
}

bool is_file(const fs::path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

Texts matrices_in(const fs::path& folder) {
  return list_folder(folder, [](fs::path path) {
    // Of a file and its gzipped twin, one is enough.
    if (path.extension() == ".gz" && is_file(path.replace_extension())) return false;
    return path.extension() == ".mtx";
  });
}

fs::path find_matrix(const fs::path& path, const FileOptions& options) {
  if (is_file(path)) return path;
  const Texts matrices = matrices_in(path);
  if (matrices.size() == 1) return path / matrices[0];
  if (matrices.size() > 1)
    throw InputError(path, "holds the matrices " + some_of(matrices) + "; name one of these files");
  // Cell Ranger 2 writes a folder for each genome.
  const Texts genomes = list_folder(path, [](const fs::path& folder) {
    return is_file(folder / "matrix.mtx") && is_file(folder / "genes.tsv");
  });
  if (!genomes.empty()) return path / choose_genome(path, genomes, options) / "matrix.mtx";
  throw InputError(path, "is a folder without a matrix.mtx; it holds " +
                             some_of(list_folder(path, [](const auto&) { return true; }), 8));
}

/// Such as "GSM1_barcodes.tsv.gz" for "GSM1_matrix.mtx.gz".
std::string find_list(const fs::path& matrix, const Texts& kinds) {
  std::string prefix = matrix.filename();
  prefix.erase(std::min(prefix.rfind(".mtx"), prefix.size()));
  prefix = prefix.ends_with("matrix") ? prefix.substr(0, prefix.size() - 6) : "";
  for (const std::string& kind : kinds) {
    for (const char* extension : {".tsv", ".tsv.gz", ".txt", ".txt.gz", ".csv", ".csv.gz"}) {
      const fs::path list = matrix.parent_path() / (prefix + kind).append(extension);
      if (is_file(list)) return list;
    }
  }
  throw InputError(matrix, "has no " + prefix + kinds[0] + ".tsv or .tsv.gz beside it");
}

/// The first three fields of each row, by column. 10x writes no header, but R and pandas may.
std::array<Texts, 3> read_list(const std::string& path) {
  constexpr std::array kTitles{"x",      "v1",      "id",        "barcode", "barcodes",
                               "cell",   "cells",   "cellid",    "gene",    "genes",
                               "geneid", "geneids", "featureid", "index"};
  std::array<Texts, 3> columns;
  bool first = true;
  for_each_row(path, [&](Index, Texts& fields) {
    if (std::exchange(first, false) && std::ranges::count(kTitles, title_key(fields[0])) > 0)
      return;
    fields.resize(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].push_back(std::move(fields[i]));
  });
  return columns;
}

FeatureTable read_features(const std::string& path) {
  auto [ids, symbols, kinds] = read_list(path);
  const auto is_filled = [](const Texts& column) {
    return std::ranges::count(column, "") < std::ssize(column);
  };
  FeatureTable features;
  if (is_filled(symbols)) features.namings.push_back({"gene_symbols", std::move(symbols)});
  features.namings.push_back({"gene_ids", std::move(ids)});
  if (is_filled(kinds)) features.kinds = std::move(kinds);
  return features;
}

std::shared_ptr<const CellSource> open_with_lists(const fs::path& path, Orientation orientation) {
  auto matrix = std::make_unique<MatrixMarket>(path);
  FeatureTable features = read_features(find_list(path, {"features", "genes"}));
  CellTable cells = table_of_names(std::move(read_list(find_list(path, {"barcodes"}))[0]));
  // SciPy's users often write cells by genes; the lengths of the lists show it.
  const Index genes = features.namings[0].names.size();
  const bool fits_transposed =
      matrix->cell_count() == genes && matrix->feature_count() == cells.rows;
  if (fits_transposed && (genes != cells.rows || orientation == Orientation::cells_in_rows))
    matrix->transpose();
  return make_source(path, std::move(matrix), std::move(features), std::move(cells));
}

}  // namespace

CellFile open_matrix_market(const std::string& path, const FileOptions& options) {
  const fs::path matrix = find_matrix(path, options);
  return {.format = "10x-mtx",
          .matrices = {{"matrix", [=] { return open_with_lists(matrix, options.orientation); }}}};
}

}  // namespace priorgraph::io
