#include "marker_methods.hpp"

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/sampling.hpp"

namespace priorgraph::annotate {
namespace {

compute::SparseRows marker_features(const compute::SparseRows& cells, const Model& model) {
  std::vector<std::int32_t> column_of_gene(cells.columns, -1);
  std::int32_t columns = 0;
  for (const std::int32_t gene : markers::marker_genes(model.markers))
    column_of_gene[gene] = columns++;
  return compute::map_columns(cells, column_of_gene, columns);
}

}  // namespace

learn::LinearClassifier fit_marker_classifier(compute::Device& device, const Model& model,
                                              const Reference&, std::span<const compute::Key>,
                                              const ModelOptions& options) {
  learn::Examples examples{marker_features(model.sample.cells, model), model.sample.labels,
                           std::vector<compute::Key>(model.sample.labels.size()),
                           model.types.size()};
  features::write_cell_keys(model.sample.cells, examples.keys);
  return options.method == "svm" ? learn::fit_svm(device, examples, options.svm)
                                 : learn::fit_bayes(device, examples, options.bayes);
}

compute::Matrix marker_probabilities(compute::Device& device, const Model& model,
                                     const features::Cells& cells) {
  compute::Matrix probabilities(cells.count(), model.types.size());
  device.comm().agree([&] {
    cells.for_each_block([&](Index first, const compute::SparseRows& block) {
      set_rows(probabilities, first,
               learn::class_probabilities(device, model.classifier, marker_features(block, model)));
    });
  });
  return probabilities;
}

}  // namespace priorgraph::annotate
