#include <array>
#include <charconv>

#include <unistr.h>

#include "formats.hpp"
#include "hdf5_frame.hpp"
#include "hdf5_matrix.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::io {
namespace {

using hdf5::Object;
using Texts = std::vector<std::string>;

/// Before loom 3, text was ASCII, with other characters written as "&#946;".
void decode_references(std::string& text) {
  for (auto at = text.find("&#"); at != std::string::npos; at = text.find("&#", at + 1)) {
    ucs4_t character = 0;
    const char* end = std::from_chars(&text[at + 2], text.data() + text.size(), character).ptr;
    std::array<std::uint8_t, 6> bytes{};
    const int length = u8_uctomb(bytes.data(), character, bytes.size());
    if (*end != ';' || character == 0 || length <= 0) continue;
    text.replace(at, end + 1 - &text[at], std::string(bytes.begin(), bytes.begin() + length));
  }
}

/// Given byte strings, loompy 3 stores the way Python prints them: b'INS', or b"5' end".
void unwrap_printed_bytes(std::string& text) {
  const bool opens = text.starts_with("b'") || text.starts_with("b\"");
  if (opens && text.size() > 2 && text.back() == text[1]) text = text.substr(2, text.size() - 3);
}

Texts decoded(Texts texts) {
  for (std::string& text : texts) {
    unwrap_printed_bytes(text);
    decode_references(text);
  }
  return texts;
}

std::shared_ptr<const CellSource> open_layer(const Object& root, const std::string& name) {
  auto matrix = open_dense_matrix(root[name], Major::feature);
  const Frame cells(
      root["col_attrs"],
      {"CellID", "obs_names", "Cell", "cell_names", "barcode", "barcodes", "colnames"},
      matrix->cell_count());
  const Frame genes(
      root["row_attrs"],
      {"Gene", "var_names", "gene_names", "gene_name", "symbol", "Accession", "rownames"},
      matrix->feature_count());
  // Without names, nothing else would bound the declared size.
  if (cells.index_title().empty()) root[name].require_stored();
  FeatureTable features = genes.feature_table();
  for (NameColumn& naming : features.namings) naming.names = decoded(std::move(naming.names));
  return make_source(
      root.path(), std::move(matrix), std::move(features),
      {.rows = cells.rows(),
       .names = [cells](Range rows) { return decoded(cells.names(rows)); },
       .titles = cells.titles(),
       .column = [cells](const auto& title,
                         Range rows) { return decoded(cells.column(title, rows)); }});
}

}  // namespace

CellFile open_loom(const Object& root) {
  CellFile file{.format = "loom"};
  const auto add = [&](const std::string& name) {
    file.matrices.push_back({name, [=] { return open_layer(root, name); }});
  };
  add("matrix");
  if (!root.has("layers")) return file;
  for (const std::string& layer : root["layers"].children()) {
    if (is_utf8(layer)) add("layers/" + layer);
  }
  return file;
}

}  // namespace priorgraph::io
