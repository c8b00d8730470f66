#include "priorgraph/markers/tables.hpp"

#include <algorithm>

#include "priorgraph/io/csv.hpp"

namespace priorgraph::markers {
namespace {

// GMT has no quoting.
std::string gmt_field(std::string name) {
  std::ranges::replace_if(
      name, [](char letter) { return letter == '\t' || letter == '\n' || letter == '\r'; }, ' ');
  return name;
}

}  // namespace

std::string markers_csv(const Markers& markers, std::span<const std::string> types,
                        std::span<const std::string> genes) {
  constexpr int kDigits = 4;
  io::CsvWriter table;
  table.add_row({"type", "rank", "gene", "distance", "share_expressing", "share_elsewhere",
                 "log2_fold_change"});
  for (std::size_t type = 0; type < markers.size(); ++type) {
    int rank = 0;
    for (const Marker& marker : markers[type]) {
      table.add(types[type]).add(++rank).add(genes[marker.gene]).add(marker.distance, kDigits);
      table.add(marker.expressing, kDigits).add(marker.expressing_elsewhere, kDigits);
      table.add(marker.log2_fold_change, kDigits).end_row();
    }
  }
  return table.text();
}

std::string markers_gmt(const Markers& markers, std::span<const std::string> types,
                        std::span<const std::string> genes) {
  std::string text;
  for (std::size_t type = 0; type < markers.size(); ++type) {
    if (markers[type].empty()) continue;
    text += gmt_field(types[type]) + "\tpriorgraph markers";
    for (const Marker& marker : markers[type]) text += '\t' + gmt_field(genes[marker.gene]);
    text += '\n';
  }
  return text;
}

}  // namespace priorgraph::markers
