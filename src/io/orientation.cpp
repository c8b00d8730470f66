#include "orientation.hpp"

#include <algorithm>
#include <set>

#include "priorgraph/io/text.hpp"

namespace priorgraph::io {
namespace {

using Names = std::span<const std::string>;
using Words = std::initializer_list<std::string_view>;

constexpr std::string_view kDigits = "0123456789";

/// Ensembl ids, and symbols from families that are large or in every gene list. `word` is
/// upper-case.
bool is_gene_word(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find_first_of(kDigits));
  if (stem.starts_with("ENS") && word.size() >= stem.size() + 11) return true;
  const Words whole{"ACTB", "GAPDH", "MALAT1", "B2M", "TP53", "MYC",  "EGFR",  "VIM",
                    "FOS",  "JUN",   "INS",    "GCG", "LYZ",  "XIST", "PTPRC", "EPCAM"};
  if (std::ranges::count(whole, word) > 0 || word.starts_with("MT-") || word.starts_with("HLA-") ||
      word.ends_with("RIK") || word.ends_with("-AS1"))
    return true;
  const Words families{"ABCA",  "ABCB",   "ABCC",  "ADAM", "ANKRD", "ARHGAP", "ATP",  "CCDC",
                       "CCL",   "CDH",    "CDK",   "CXCL", "CYP",   "DDX",    "EIF",  "FAM",
                       "FGF",   "GPR",    "IGFBP", "KRT",  "LINC",  "MAPK",   "MRPL", "MRPS",
                       "NDUFA", "NDUFB",  "RAB",   "RNF",  "RPL",   "RPS",    "SLC",  "SOX",
                       "TMEM",  "TNFRSF", "TRIM",  "USP",  "ZFP",   "ZNF"};
  return stem.size() < word.size() && std::ranges::count(families, stem) > 0;
}

bool has_barcode(std::string_view name) {
  constexpr int kShortestBarcode = 10;
  int run = 0;
  for (const char c : name) {
    run = c == 'A' || c == 'C' || c == 'G' || c == 'T' ? run + 1 : 0;
    if (run == kShortestBarcode) return true;
  }
  return false;
}

/// 1 for a gene's name, -1 for a cell's, 0 where it does not show.
int vote_of(const std::string& name) {
  const std::string upper = upper_case(name);
  const auto starts = [&](std::string_view prefix) { return upper.starts_with(prefix); };
  if (has_barcode(upper) ||
      std::ranges::any_of(Words{"CELL", "BARCODE", "SAMPLE", "GSM", "SRR", "ACH-"}, starts))
    return -1;
  // Past a genome's prefix, and before an id.
  std::string_view symbol = upper;
  if (std::ranges::any_of(Words{"HUMAN_", "MOUSE_", "HG19_", "GRCH38_", "MM10_"}, starts))
    symbol.remove_prefix(symbol.rfind('_') + 1);
  symbol = symbol.substr(0, symbol.find_first_of(" |"));
  const bool is_id = symbol.starts_with("ENS") || symbol.find('_') == std::string::npos;
  return starts("GENE") || (is_id && is_gene_word(symbol)) ? 1 : 0;
}

double gene_share(Names names) {
  Index votes = 0;
  for (const std::string& name : names) votes += vote_of(name);
  return static_cast<double>(votes) / static_cast<double>(std::max<std::size_t>(1, names.size()));
}

/// Such as 1, 2, 3, or S1, S2, S3, or plate wells.
bool are_serial(Names names) {
  std::set<std::string> stems;
  for (std::string name : names) {
    std::erase_if(name, [](char c) { return kDigits.find(c) != std::string::npos; });
    stems.insert(std::move(name));
  }
  return stems.size() == 1 || 10 * stems.size() <= names.size();
}

}  // namespace

Orientation orientation_from_names(Names row_names, Names column_names) {
  // About a fifth of the symbols in a real list are recognised.
  constexpr double kClearLead = 0.04;
  const double lead = gene_share(row_names) - gene_share(column_names);
  if (lead > kClearLead) return Orientation::genes_in_rows;
  return lead < -kClearLead ? Orientation::cells_in_rows : Orientation::automatic;
}

Orientation orientation_from_hints(const std::string& corner, Names row_names, Names column_names) {
  const std::string key = title_key(corner);
  const auto in_corner = [&](std::string_view word) { return key.find(word) != std::string::npos; };
  const bool says_genes =
      std::ranges::any_of(Words{"gene", "symbol", "ensembl", "entrez", "feature"}, in_corner);
  const bool says_cells = std::ranges::any_of(
      Words{"cell", "barcode", "sample", "line", "patient", "model"}, in_corner);
  if (says_genes != says_cells)
    return says_genes ? Orientation::genes_in_rows : Orientation::cells_in_rows;
  const bool serial_rows = are_serial(row_names);
  if (serial_rows == are_serial(column_names)) return Orientation::automatic;
  return serial_rows ? Orientation::cells_in_rows : Orientation::genes_in_rows;
}

}  // namespace priorgraph::io
