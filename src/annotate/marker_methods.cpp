#include "marker_methods.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/sampling.hpp"

namespace priorgraph::annotate {
namespace {

// The classifiers are fitted on at most this many cells, or on the model's sample if it is larger.
constexpr Index kExampleCells = 16000;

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

}  // namespace

learn::LinearClassifier fit_marker_classifier(compute::Device& device, const Model& model,
                                              const Reference& reference,
                                              std::span<const compute::Key> keys,
                                              const ModelOptions& options) {
  if (options.method == "bayes" && options.bayes_table == "markers") {
    return bayes_from_markers(model);
  }
  const learn::Examples examples = read_examples(device.comm(), model, reference, keys);
  return options.method == "svm" ? learn::fit_svm(device, examples, options.svm)
                                 : learn::fit_bayes(device, examples, options.bayes);
}

compute::Matrix marker_probabilities(compute::Device& device, const Model& model,
                                     const features::Cells& cells) {
  const MarkerColumns columns(model);
  compute::Matrix probabilities(cells.count(), model.types.size());
  device.comm().agree([&] {
    cells.for_each_block([&](Index first, const compute::SparseRows& block) {
      set_rows(
          probabilities, first,
          learn::class_probabilities(device, model.classifier, marker_features(block, columns)));
    });
  });
  return probabilities;
}

}  // namespace priorgraph::annotate
