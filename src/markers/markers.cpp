#include "priorgraph/markers/markers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::markers {
namespace {

using compute::Matrix;

// In counts per 10,000. It bounds the fold change of a gene that no other cell expresses.
constexpr float kPseudocount = 0.01F;

// A statistic of the cells outside a type, from the same statistic of every type.
class Elsewhere {
 public:
  Elsewhere(const Matrix& by_type, const std::vector<Index>& cells)
      : by_type_(by_type),
        cells_(cells),
        all_cells_(std::reduce(cells.begin(), cells.end())),
        sums_(by_type.columns) {
    for (Index type = 0; type < by_type.rows; ++type) {
      for (Index gene = 0; gene < by_type.columns; ++gene) sums_[gene] += sum(type, gene);
    }
  }

  float operator()(Index type, Index gene) const {
    return (sums_[gene] - sum(type, gene)) / std::max<Index>(all_cells_ - cells_[type], 1);
  }

 private:
  double sum(Index type, Index gene) const { return 1.0 * cells_[type] * by_type_(type, gene); }

  const Matrix& by_type_;
  const std::vector<Index>& cells_;
  Index all_cells_;
  std::vector<double> sums_;
};

PRIORGRAPH_VECTORISED
float distance_between(std::span<const float> a, std::span<const float> b) {
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (std::size_t i = 0; i < a.size(); ++i) squares += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(squares);
}

float log2_fold_change(float mean_log, float other_mean_log) {
  return std::log2((std::expm1(mean_log) + kPseudocount) /
                   (std::expm1(other_mean_log) + kPseudocount));
}

const std::pair<const char*, float Marker::*> kMeasures[] = {
    {"/distance", &Marker::distance},
    {"/expressing", &Marker::expressing},
    {"/expressing_elsewhere", &Marker::expressing_elsewhere},
    {"/log2_fold_change", &Marker::log2_fold_change}};

template <class T>
std::vector<T> column_of(const Markers& markers, T Marker::*field) {
  std::vector<T> column;
  for (const auto& of_type : markers) {
    for (const Marker& marker : of_type) column.push_back(marker.*field);
  }
  return column;
}

}  // namespace

Markers find_markers(const parallel::Comm& comm, const features::TypeStatistics& statistics,
                     const MarkerOptions& options, compute::Key seed) {
  const TypeGeneGraph graph =
      make_type_gene_graph(statistics, options.least_share, options.genes_per_type);
  Markers markers(graph.types());
  if (graph.genes.empty()) return markers;
  const Matrix points =
      fit_skip_gram(count_contexts(comm, graph, options.walks, seed), options.skip_gram).nodes;
  const Elsewhere other_mean(statistics.mean, statistics.cells);
  const Elsewhere other_share(statistics.expressing, statistics.cells);
  parallel::for_each(graph.types(), [&](Index type) {
    std::vector<std::pair<float, std::int32_t>> candidates;
    for (Index node = graph.types(); node < graph.nodes(); ++node) {
      const std::int32_t gene = graph.genes[node - graph.types()];
      if (statistics.mean(type, gene) <= other_mean(type, gene)) continue;
      candidates.emplace_back(distance_between(points.row(type), points.row(node)), gene);
    }
    const Index count = std::min<Index>(options.genes_per_type, candidates.size());
    std::ranges::partial_sort(candidates, candidates.begin() + count);
    for (const auto& [distance, gene] : std::span(candidates).first(count)) {
      markers[type].push_back(
          {gene, distance, statistics.expressing(type, gene), other_share(type, gene),
           log2_fold_change(statistics.mean(type, gene), other_mean(type, gene))});
    }
  });
  // Ranks on different kinds of processor may round differently.
  for (auto& of_type : markers) comm.broadcast(of_type);
  return markers;
}

std::vector<std::int32_t> marker_genes(const Markers& markers) {
  std::vector<std::int32_t> genes = column_of(markers, &Marker::gene);
  std::ranges::sort(genes);
  genes.erase(std::unique(genes.begin(), genes.end()), genes.end());
  return genes;
}

void put_markers(io::Parts& parts, const std::string& name, const Markers& markers) {
  std::vector<std::int32_t> types;
  for (std::int32_t type = 0; type < std::ssize(markers); ++type) {
    types.insert(types.end(), markers[type].size(), type);
  }
  parts.put(name + "/type", std::move(types));
  parts.put(name + "/gene", column_of(markers, &Marker::gene));
  for (const auto& [part, field] : kMeasures) parts.put(name + part, column_of(markers, field));
}

Markers get_markers(const io::Parts& parts, const std::string& name, Index types, Index genes) {
  const auto type_of = parts.get<std::vector<std::int32_t>>(name + "/type");
  std::vector<Marker> rows(type_of.size());
  const auto read = [&]<class T>(const char* part, T Marker::*field) {
    const auto column = parts.get<std::vector<T>>(name + part);
    parts.require(column.size() == rows.size(), name + part);
    for (std::size_t i = 0; i < rows.size(); ++i) rows[i].*field = column[i];
  };
  read("/gene", &Marker::gene);
  for (const auto& [part, field] : kMeasures) read(part, field);
  Markers markers(types);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    parts.require(Range{0, types}.contains(type_of[i]) && Range{0, genes}.contains(rows[i].gene),
                  name);
    markers[type_of[i]].push_back(rows[i]);
  }
  return markers;
}

}  // namespace priorgraph::markers
