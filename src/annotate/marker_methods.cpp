#include "marker_methods.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/group_sums.hpp"
#include "priorgraph/features/sampling.hpp"

namespace priorgraph::annotate {
namespace {

// The classifiers are fitted on at most this many cells, or on the model's sample if it is larger.
constexpr Index kExampleCells = 16000;
// A marker that no query cell has, where the reference leads one to expect this many, is silent.
constexpr double kExpectedCells = 5;
// Fewer silent markers than this share are not worth a new fit.
constexpr double kSilentShare = 0.1;

// Each gene's place among the marker genes, or -1.
struct MarkerColumns {
  explicit MarkerColumns(const Model& model) : of_gene(model.gene_names().size(), -1) {
    for (const std::int32_t gene : markers::marker_genes(model.markers)) of_gene[gene] = count++;
  }

  std::vector<std::int32_t> of_gene;
  std::int32_t count = 0;
};

// Log expression of the markers, at unit length, which takes out most of sequencing depth.
compute::SparseRows marker_features(const compute::SparseRows& cells,
                                    const MarkerColumns& columns) {
  compute::SparseRows features = compute::map_columns(cells, columns.of_gene, columns.count);
  for (Index i = 0; i < features.rows(); ++i) {
    const auto row = features.row_values(i);
    const float length = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    for (float& value : std::span(features.values).subspan(features.offsets[i], row.size())) {
      value /= length;
    }
  }
  return features;
}

learn::Examples read_examples(const parallel::Comm& comm, const Model& model,
                              const Reference& reference, std::span<const compute::Key> keys) {
  const MarkerColumns columns(model);
  const Index sampled = comm.sum<Index>(std::ssize(model.sample.labels));
  const std::vector<Index> rows = features::stratified_sample(
      comm, reference.labels, model.types.size(), keys, std::max(kExampleCells, sampled));
  learn::Examples examples{.features = {.columns = columns.count}, .classes = model.types.size()};
  for (const Index row : rows) {
    examples.labels.push_back(reference.labels[row]);
    examples.keys.push_back(keys[row]);
  }
  comm.agree([&] {
    reference.cells.subset(rows).for_each_block([&](Index, const compute::SparseRows& block) {
      examples.features.append_rows(marker_features(block, columns), {0, block.rows()});
    });
  });
  return examples;
}

// As published: each type is one sample that has its own markers, and any count makes a gene on.
learn::LinearClassifier bayes_from_markers(const Model& model) {
  const MarkerColumns columns(model);
  compute::Matrix table(model.types.size(), columns.count);
  for (Index type = 0; type < table.rows; ++type) {
    for (const markers::Marker& marker : model.markers[type]) {
      table(type, columns.of_gene[marker.gene]) = 1;
    }
  }
  return learn::bayes_from_table(table, std::vector<float>(columns.count), 1);
}

bool is_fitted_to_cells(const ModelOptions& options) {
  return options.method == "svm" || options.bayes_table == "shares";
}

learn::LinearClassifier fit(compute::Device& device, const learn::Examples& examples,
                            const ModelOptions& options) {
  return options.method == "svm" ? learn::fit_svm(device, examples, options.svm)
                                 : learn::fit_bayes(device, examples, options.bayes);
}

struct Classified {
  compute::Matrix probabilities;
  // For each marker, 1 if a cell on some rank expresses it.
  std::vector<int> expressed;
};

Classified classify(compute::Device& device, const learn::LinearClassifier& classifier,
                    const MarkerColumns& columns, const features::Cells& cells) {
  Classified result{{cells.count(), classifier.weights.columns}, std::vector<int>(columns.count)};
  device.comm().agree([&] {
    cells.for_each_block([&](Index first, const compute::SparseRows& block) {
      const compute::SparseRows features = marker_features(block, columns);
      for (const std::int32_t column : features.indices) result.expressed[column] = 1;
      set_rows(result.probabilities, first, class_probabilities(device, classifier, features));
    });
  });
  device.comm().max_each<int>(result.expressed);
  return result;
}

// Judged by the types that were called, so the markers of types that a query lacks are not silent.
std::vector<std::int32_t> silent_markers(compute::Device& device, const Model& model,
                                         const MarkerColumns& columns, const Classified& query) {
  std::vector<Index> calls(model.types.size());
  for (Index i = 0; i < query.probabilities.rows; ++i) {
    const auto row = query.probabilities.row(i);
    ++calls[std::ranges::max_element(row) - row.begin()];
  }
  device.comm().sum_each<Index>(calls);
  compute::SparseRows seen = map_columns(model.sample.cells, columns.of_gene, columns.count);
  std::ranges::fill(seen.values, 1);
  const compute::Matrix shares =
      features::group_means(device, seen, model.sample.labels, model.types.size());
  std::vector<std::int32_t> silent;
  for (const std::int32_t gene : markers::marker_genes(model.markers)) {
    const std::int32_t column = columns.of_gene[gene];
    double expected = 0;
    for (Index type = 0; type < shares.rows; ++type) expected += calls[type] * shares(type, column);
    if (query.expressed[column] == 0 && expected >= kExpectedCells) silent.push_back(gene);
  }
  return silent;
}

learn::Examples sample_without(compute::Device& device, const Model& model,
                               const MarkerColumns& columns, std::span<const std::int32_t> genes) {
  const compute::SparseRows& cells = model.sample.cells;
  std::vector<std::int32_t> new_gene(cells.columns);
  std::iota(new_gene.begin(), new_gene.end(), 0);
  for (const std::int32_t gene : genes) new_gene[gene] = -1;
  return {marker_features(features::restrict_genes(cells, new_gene, cells.columns), columns),
          model.sample.labels, features::cell_keys(device, lend(device, cells)),
          model.types.size()};
}

}  // namespace

learn::LinearClassifier fit_marker_classifier(compute::Device& device, const Model& model,
                                              const Reference& reference,
                                              std::span<const compute::Key> keys,
                                              const ModelOptions& options) {
  if (!is_fitted_to_cells(options)) return bayes_from_markers(model);
  return fit(device, read_examples(device.comm(), model, reference, keys), options);
}

compute::Matrix marker_probabilities(compute::Device& device, const Model& model,
                                     const features::Cells& cells, const ModelOptions& options,
                                     parallel::Log& log) {
  const MarkerColumns columns(model);
  Classified result = classify(device, model.classifier, columns, cells);
  const Index unseen = std::ranges::count(result.expressed, 0);
  if (!is_fitted_to_cells(options) || unseen <= kSilentShare * columns.count) {
    return std::move(result.probabilities);
  }
  const std::vector<std::int32_t> silent = silent_markers(device, model, columns, result);
  if (silent.size() <= kSilentShare * columns.count) return std::move(result.probabilities);
  log.note(
      fmt::format("{} of {} markers are zero throughout the query, as if they had not been "
                  "measured; refitting without them",
                  silent.size(), columns.count));
  return classify(device, fit(device, sample_without(device, model, columns, silent), options),
                  columns, cells)
      .probabilities;
}

}  // namespace priorgraph::annotate
