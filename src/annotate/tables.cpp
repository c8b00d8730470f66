#include "priorgraph/annotate/tables.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "priorgraph/io/csv.hpp"
#include "priorgraph/io/output.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::annotate {
namespace {

using Codes = std::vector<std::int32_t>;

io::Categories with_unknown(io::Categories best, const Annotations& annotations) {
  const auto unknown =
      static_cast<std::int32_t>(std::ranges::find(best.levels, kUnknown) - best.levels.begin());
  if (unknown == std::ssize(best.levels)) best.levels.emplace_back(kUnknown);
  for (Index cell = 0; cell < std::ssize(best.codes); ++cell) {
    if (annotations.is_unknown(cell)) best.codes[cell] = unknown;
  }
  return best;
}

std::vector<double> widened(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

void write_rows(const parallel::Comm& comm, const std::string& path,
                std::span<const std::string> cells, std::span<const std::string> titles,
                const std::function<void(Index, io::CsvWriter&)>& add_fields) {
  constexpr Index kGrain = 1024;
  std::vector<io::CsvWriter> pieces(std::ssize(cells) / kGrain + 1);
  if (comm.is_root()) {
    pieces[0].add("cell");
    for (const std::string& title : titles) pieces[0].add(title);
    pieces[0].end_row();
  }
  parallel::for_blocks(std::ssize(cells), kGrain, [&](Range rows) {
    io::CsvWriter& piece = pieces[rows.begin / kGrain];
    for (Index cell = rows.begin; cell < rows.end; ++cell) {
      add_fields(cell, piece.add(cells[cell]));
      piece.end_row();
    }
  });
  std::string text;
  for (io::CsvWriter& piece : pieces) {
    text += piece.text();
    piece = {};
  }
  io::write_in_rank_order(comm, path, text);
}

}  // namespace

std::vector<io::CellColumn> prediction_columns(const Types& types, const Annotations& annotations) {
  const io::Categories best{types.names, annotations.best};
  std::vector<io::CellColumn> columns{{"label", with_unknown(best, annotations)},
                                      {"best_label", best},
                                      {"confidence", widened(annotations.confidence)},
                                      {"novelty", widened(annotations.novelty)}};
  if (!types.coarse_names.empty()) {
    io::Categories coarse{types.coarse_names, annotations.best};
    for (std::int32_t& code : coarse.codes) code = types.coarse_of_type[code];
    columns.push_back({"coarse_label", with_unknown(coarse, annotations)});
    columns.push_back({"coarse_best_label", coarse});
    columns.push_back({"coarse_confidence", widened(annotations.coarse_confidence)});
  }
  if (std::ranges::count(types.names, kUnknown) > 0) {
    io::Categories rejected{{"false", "true"}, Codes(best.codes.size())};
    for (Index cell = 0; cell < std::ssize(best.codes); ++cell)
      rejected.codes[cell] = annotations.is_unknown(cell) ? 1 : 0;
    columns.push_back({"rejected", rejected});
  }
  return columns;
}

std::string vote_by_cluster(const parallel::Comm& comm, const features::Factor& clusters,
                            std::vector<io::CellColumn>& columns) {
  io::Categories labels = std::get<io::Categories>(columns.front().values);
  compute::Dense<Index> votes(std::ssize(clusters.levels), std::ssize(labels.levels));
  for (std::size_t cell = 0; cell < clusters.codes.size(); ++cell) {
    if (clusters.codes[cell] >= 0) ++votes(clusters.codes[cell], labels.codes[cell]);
  }
  comm.sum_each<Index>(votes.values);
  io::CsvWriter table;
  table.add_row({"cluster", "label", "cells", "share"});
  Codes winners;
  for (Index cluster = 0; cluster < votes.rows; ++cluster) {
    const auto row = votes.row(cluster);
    const auto most = std::ranges::max_element(row);
    const Index cells = std::accumulate(row.begin(), row.end(), Index{0});
    winners.push_back(static_cast<std::int32_t>(most - row.begin()));
    table.add(clusters.levels[cluster]).add(labels.levels[winners.back()]).add(cells);
    table.add(static_cast<double>(*most) / static_cast<double>(cells)).end_row();
  }
  for (std::size_t cell = 0; cell < clusters.codes.size(); ++cell) {
    if (clusters.codes[cell] >= 0) labels.codes[cell] = winners[clusters.codes[cell]];
  }
  columns.push_back({"cluster", io::Categories{clusters.levels, clusters.codes}});
  columns.push_back({"cluster_label", std::move(labels)});
  return table.text();
}

void write_columns(const parallel::Comm& comm, const std::string& path,
                   std::span<const std::string> cells, std::span<const io::CellColumn> columns) {
  std::vector<std::string> titles;
  for (const io::CellColumn& column : columns) titles.push_back(column.title);
  write_rows(comm, path, cells, titles, [&](Index cell, io::CsvWriter& row) {
    for (const io::CellColumn& column : columns) {
      if (const auto* names = std::get_if<io::Categories>(&column.values)) {
        row.add(names->codes[cell] < 0 ? std::string_view() : names->levels[names->codes[cell]]);
      } else {
        row.add(std::get<std::vector<double>>(column.values)[cell]);
      }
    }
  });
}

void write_matrix(const parallel::Comm& comm, const std::string& path,
                  std::span<const std::string> cells, std::span<const std::string> titles,
                  const compute::Matrix& matrix) {
  write_rows(comm, path, cells, titles, [&](Index cell, io::CsvWriter& row) {
    for (const float value : matrix.row(cell)) row.add(value, 4);
  });
}

}  // namespace priorgraph::annotate
