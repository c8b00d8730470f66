#include <algorithm>

#include "priorgraph/drug/trained.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::drug {
namespace {

constexpr const char* kKind = "drug";

/// The one list of the plain parts, for writing and for reading.
template <class Trained, class Visit>
void for_each_part(Trained& trained, const Visit& visit) {
  visit("centred", trained.centred);
  visit("single_cells", trained.single_cells);
  visit("drugs/training_samples", trained.training_samples);
  visit("drugs/inner_correlation", trained.inner_correlation);
  visit("pathways/drugs", trained.pathways.drugs);
  visit("pathways/channels", trained.pathways.channels);
  visit("pathways/sets", trained.pathways.sets);
  visit("pathways/set_sizes", trained.pathways.set_sizes);
  visit("pathways/correlations", trained.pathways.correlations);
  auto& model = trained.model;
  visit("scaling/means", model.scaling.means);
  visit("scaling/deviations", model.scaling.deviations);
  visit("scaling/chosen", model.scaling.chosen);
  visit("kernel/weights", model.kernel.weights);
  visit("kernel/support", model.kernel.support);
  visit("kernel/radial", model.kernel.radial);
  visit("kernel/linear", model.kernel.linear);
  visit("responses/quantiles", model.scale.quantiles);
  visit("responses/expected", model.scale.expected);
  visit("responses/errors", model.scale.errors);
  visit("graph_share", model.graph_share);
  auto& graph = model.graph;
  visit("graph/loadings", graph.loadings);
  visit("graph/tie_order", graph.tie_order);
  visit("graph/neighbours", graph.neighbours);
  visit("graph/channel_weight", graph.channel_weight);
  visit("graph/loop_weight", graph.loop_weight);
  visit("graph/branch_share", graph.branch_share);
  visit("graph/weights", graph.network.weights);
  visit("graph/first_messages", graph.anchors.first_messages);
  for (std::size_t channel = 0; channel < kChannelNames.size(); ++channel) {
    const std::string folder = std::string("graph/") + kChannelNames[channel];
    visit(folder + "/loadings", graph.channels[channel].loadings);
    visit(folder + "/offset", graph.channels[channel].offset);
    visit(folder + "/view", graph.views[channel]);
    visit(folder + "/second_messages", graph.anchors.second_messages[channel]);
  }
}

template <class Visit>
void for_each_drug_fact(const Visit& visit) {
  visit("drugs/id", &Drug::id);
  visit("drugs/name", &Drug::name);
  visit("drugs/lowest_dose", &Drug::lowest_dose);
  visit("drugs/top_dose", &Drug::top_dose);
}

bool has_shape(const compute::Matrix& matrix, Index rows, Index columns) {
  return matrix.rows == rows && matrix.columns == columns;
}

template <class... Lists>
bool have_size(Index size, const Lists&... lists) {
  return ((std::ssize(lists) == size) && ...);
}

template <class T>
bool all_below(const std::vector<T>& numbers, Index end) {
  return std::ranges::all_of(numbers, [&](Index number) { return Range{0, end}.contains(number); });
}

void check_graph(const io::Parts& parts, const GraphModel& graph, Index features) {
  const learn::NetworkShape& shape = graph.network.shape;
  const Index samples = graph.anchors.first_messages.rows;
  parts.require(graph.loadings.rows == features && have_size(features, graph.tie_order) &&
                    all_below(graph.tie_order, features) && graph.neighbours > 0 && samples > 0 &&
                    have_size(shape.weight_count(), graph.network.weights),
                "graph");
  for (Index channel = 0; channel < shape.channels; ++channel) {
    const features::Projection& projection = graph.channels[channel];
    const Index width = std::ssize(projection.offset);
    parts.require(has_shape(projection.loadings, features, width) &&
                      has_shape(graph.views[channel], samples, shape.features + width) &&
                      has_shape(graph.anchors.second_messages[channel], samples, shape.embedding),
                  kChannelNames[channel]);
  }
}

void check(const io::Parts& parts, const TrainedModel& trained) {
  const Model& model = trained.model;
  const Index genes = std::ssize(trained.genes.front().names);
  const Index features = std::ssize(model.scaling.chosen);
  const Index drugs = std::ssize(trained.drugs);
  const Index support = model.kernel.support.rows;
  const Index knots = model.scale.quantiles.columns;
  const PathwayLinks& links = trained.pathways;
  parts.require(have_size(genes, model.scaling.means, model.scaling.deviations) &&
                    all_below(model.scaling.chosen, genes),
                "scaling");
  parts.require(have_size(features, model.kernel.weights) &&
                    model.kernel.support.columns == features &&
                    has_shape(model.kernel.radial, support, drugs) &&
                    has_shape(model.kernel.linear, support, drugs),
                "kernel");
  parts.require(drugs > 0 && knots > 0 &&
                    have_size(drugs, model.scale.errors, trained.training_samples,
                              trained.inner_correlation) &&
                    has_shape(model.scale.quantiles, drugs, knots) &&
                    has_shape(model.scale.expected, drugs, knots),
                "responses");
  parts.require(have_size(std::ssize(links.drugs), links.channels, links.sets, links.set_sizes,
                          links.correlations) &&
                    all_below(links.drugs, drugs) &&
                    all_below(links.channels, kChannelNames.size()),
                "pathways");
  check_graph(parts, model.graph, features);
}

}  // namespace

io::Parts to_parts(const TrainedModel& trained) {
  io::Parts parts(kKind);
  for_each_part(trained,
                [&](const std::string& name, const auto& value) { parts.put(name, value); });
  for_each_drug_fact([&]<class T>(const std::string& name, T Drug::*fact) {
    std::vector<T> values(trained.drugs.size());
    std::ranges::transform(trained.drugs, values.begin(), fact);
    parts.put(name, std::move(values));
  });
  features::put_gene_names(parts, "genes", trained.genes);
  parts.put("unit", unit_name(trained.unit));
  return parts;
}

TrainedModel from_parts(const io::Parts& parts) {
  if (parts.kind() != kKind) {
    throw InputError(parts.path(), "is a model of the kind " + io::in_quotes(parts.kind()) +
                                       ", not one from 'drug train'");
  }
  TrainedModel trained;
  trained.genes = features::get_gene_names(parts, "genes");
  GraphModel& graph = trained.model.graph;
  graph.channels.resize(kChannelNames.size());
  graph.views.resize(kChannelNames.size());
  graph.anchors.second_messages.resize(kChannelNames.size());
  for_each_part(trained,
                [&]<class T>(const std::string& name, T& value) { value = parts.get<T>(name); });
  trained.drugs.resize(trained.training_samples.size());
  for_each_drug_fact([&]<class T>(const std::string& name, T Drug::*fact) {
    const auto values = parts.get<std::vector<T>>(name);
    parts.require(values.size() == trained.drugs.size(), name);
    for (std::size_t drug = 0; drug < values.size(); ++drug)
      trained.drugs[drug].*fact = values[drug];
  });
  const std::optional<Unit> unit = parse_unit(parts.get<std::string>("unit"));
  parts.require(unit.has_value(), "unit");
  trained.unit = unit.value_or(Unit::kNone);
  graph.network.shape = {.head = learn::Head::kRegress,
                         .features = graph.loadings.columns,
                         .hidden = graph.anchors.first_messages.columns,
                         .embedding = graph.anchors.second_messages[0].columns,
                         .outputs = std::ssize(trained.drugs),
                         .channels = kChannelNames.size()};
  check(parts, trained);
  return trained;
}

}  // namespace priorgraph::drug
