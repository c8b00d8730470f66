#include "priorgraph/annotate/model.hpp"

#include <algorithm>

#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/gene_match.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;
using io::Parts;
using Codes = std::vector<std::int32_t>;
using Names = std::vector<std::string>;

bool all_within(const Codes& codes, Index least, Index end) {
  return std::ranges::all_of(codes, [&](std::int32_t code) { return least <= code && code < end; });
}

Types get_types(const Parts& parts) {
  Types types{parts.get<Names>("types/names"), parts.get<std::vector<Index>>("types/cells"),
              parts.get<Names>("types/coarse_names"), parts.get<Codes>("types/coarse_of_type")};
  parts.require(
      types.size() >= 2 && std::ssize(types.cells) == types.size() &&
          std::ssize(types.coarse_of_type) == (types.coarse_names.empty() ? 0 : types.size()) &&
          all_within(types.coarse_of_type, 0, std::ssize(types.coarse_names)),
      "types");
  return types;
}

Sample get_sample(const parallel::Comm& comm, Parts& parts, const Model& model) {
  Sample all{parts.take_rows("sample/cells"), parts.get<Codes>("sample/labels"),
             parts.get<Codes>("sample/batches")};
  const Index cells = all.cells.rows();
  parts.require(all.cells.columns == std::ssize(model.gene_names()) &&
                    std::ssize(all.labels) == cells && std::ssize(all.batches) == cells &&
                    all_within(all.labels, 0, model.types.size()) &&
                    all_within(all.batches, 0, 1 << 20),
                "sample");
  if (comm.size() == 1) return all;
  const Range mine = comm.share(cells);
  Sample sample{{.columns = all.cells.columns},
                {all.labels.begin() + mine.begin, all.labels.begin() + mine.end},
                {all.batches.begin() + mine.begin, all.batches.begin() + mine.end}};
  sample.cells.append_rows(all.cells, mine);
  return sample;
}

void put_pairs(Parts& parts, const std::vector<priors::LigandReceptorPair>& pairs) {
  Names names;
  for (const auto& [ligand, receptor] : pairs) names.insert(names.end(), {ligand, receptor});
  if (!names.empty()) parts.put("pairs", names);
}

std::vector<priors::LigandReceptorPair> get_pairs(const Parts& parts) {
  const Names names = parts.has("pairs") ? parts.get<Names>("pairs") : Names();
  parts.require(names.size() % 2 == 0, "pairs");
  std::vector<priors::LigandReceptorPair> pairs;
  for (std::size_t i = 0; i < names.size(); i += 2) pairs.push_back({names[i], names[i + 1]});
  return pairs;
}

void get_profile_space(const Parts& parts, Model& model) {
  model.profile = {parts.get<Codes>("profile/column_of_gene"),
                   parts.get<std::vector<float>>("profile/scale")};
  model.discriminant = {parts.get<Matrix>("profile/centroids"), parts.get<Matrix>("profile/noise"),
                        parts.get<std::vector<float>>("profile/uncertainty"),
                        parts.get<float>("profile/sharpness")};
  model.axes = parts.get<Matrix>("profile/axes");
  const Index columns = std::ssize(model.profile.scale);
  parts.require(model.profile.column_of_gene.size() == model.gene_names().size() && columns > 0 &&
                    all_within(model.profile.column_of_gene, -1, columns) &&
                    model.discriminant.centroids.rows == model.types.size() &&
                    model.discriminant.centroids.columns == columns &&
                    std::ssize(model.discriminant.uncertainty) == model.types.size() &&
                    model.discriminant.noise.rows == columns && model.axes.rows == columns,
                "profile");
}

void get_network(const Parts& parts, Model& model) {
  const learn::NetworkShape shape{.features = model.axes.columns,
                                  .hidden = parts.get<Index>("network/hidden"),
                                  .embedding = parts.get<Index>("network/embedding"),
                                  .outputs = model.types.size(),
                                  .channels = std::max<Index>(std::ssize(model.channels), 1)};
  model.network = {shape, parts.get<std::vector<float>>("network/weights")};
  const Index count = std::ssize(model.network.weights);
  parts.require(Range{1, count}.contains(shape.hidden) &&
                    Range{1, count}.contains(shape.embedding) && shape.weight_count() == count,
                "network");
  model.losses = get_losses(parts);
}

}  // namespace

void put_losses(Parts& parts, const std::vector<learn::Loss>& losses) {
  std::vector<double> terms;
  for (const learn::Loss& loss : losses) {
    terms.insert(terms.end(), {loss.supervised, loss.consistency, loss.reconstruction});
  }
  parts.put("network/losses", compute::Dense<double>::of(std::ssize(losses), 3, terms));
}

std::vector<learn::Loss> get_losses(const Parts& parts) {
  const auto terms = parts.get<compute::Dense<double>>("network/losses");
  parts.require(terms.columns == 3, "network/losses");
  std::vector<learn::Loss> losses(terms.rows);
  for (Index i = 0; i < terms.rows; ++i) losses[i] = {terms(i, 0), terms(i, 1), terms(i, 2)};
  return losses;
}

void put_model(const parallel::Comm& comm, Parts& parts, const Model& model) {
  parts.put("method", model.method);
  parts.put("settings", model.settings);
  features::put_gene_names(parts, "genes", model.genes);
  parts.put("types/names", model.types.names);
  parts.put("types/cells", model.types.cells);
  parts.put("types/coarse_names", model.types.coarse_names);
  parts.put("types/coarse_of_type", model.types.coarse_of_type);
  markers::put_markers(parts, "markers", model.markers);
  parts.put("sample/cells", compute::gather_rows(comm, model.sample.cells));
  parts.put("sample/labels", comm.gather_all(model.sample.labels));
  parts.put("sample/batches", comm.gather_all(model.sample.batches));
  put_pairs(parts, model.pairs);
  parts.put("profile/column_of_gene", model.profile.column_of_gene);
  parts.put("profile/scale", model.profile.scale);
  parts.put("profile/centroids", model.discriminant.centroids);
  parts.put("profile/noise", model.discriminant.noise);
  parts.put("profile/uncertainty", model.discriminant.uncertainty);
  parts.put("profile/sharpness", model.discriminant.sharpness);
  parts.put("profile/axes", model.axes);
  for (std::size_t i = 0; i < model.channels.size(); ++i) {
    const std::string name = "channels/" + std::to_string(i);
    parts.put(name + "/title", model.channels[i].title);
    parts.put(name + "/de_novo", model.channels[i].de_novo);
    priors::put_gene_sets(parts, name, model.channels[i].sets);
  }
  if (!model.network.weights.empty()) {
    parts.put("network/hidden", model.network.shape.hidden);
    parts.put("network/embedding", model.network.shape.embedding);
    parts.put("network/weights", model.network.weights);
    put_losses(parts, model.losses);
  }
  if (model.classifier.weights.rows > 0)
    learn::put_classifier(parts, "classifier", model.classifier);
}

Model get_model(const parallel::Comm& comm, Parts& parts) {
  Model model{.method = parts.get<std::string>("method"),
              .settings = parts.get<Names>("settings"),
              .genes = features::get_gene_names(parts, "genes"),
              .types = get_types(parts)};
  model.markers =
      markers::get_markers(parts, "markers", model.types.size(), std::ssize(model.gene_names()));
  model.sample = get_sample(comm, parts, model);
  model.pairs = get_pairs(parts);
  get_profile_space(parts, model);
  for (std::string name; parts.has(name = "channels/" + std::to_string(model.channels.size()));) {
    model.channels.push_back({parts.get<std::string>(name + "/title"),
                              priors::get_gene_sets(parts, name),
                              parts.get<bool>(name + "/de_novo")});
  }
  if (model.method == "graph" && parts.has("network")) get_network(parts, model);
  if (model.method != "graph" && parts.has("classifier")) {
    model.classifier = learn::get_classifier(
        parts, "classifier", std::ssize(markers::marker_genes(model.markers)), model.types.size());
  }
  return model;
}

void save_model(const parallel::Comm& comm, const std::string& path, const Model& model) {
  Parts parts(model.method);
  put_model(comm, parts, model);
  comm.agree([&] {
    if (comm.is_root()) io::save_parts(path, parts);
  });
}

Model load_model(const parallel::Comm& comm, const std::string& path) {
  Parts parts = io::load_parts(comm, path);
  if (parts.kind() != "graph" && parts.kind() != "svm" && parts.kind() != "bayes") {
    throw InputError(
        path, "is a " + parts.kind() + " file, not a cell-type model from 'priorgraph train'");
  }
  Model model = get_model(comm, parts);
  parts.require(model.is_trained() && model.method == parts.kind(), "method");
  return model;
}

}  // namespace priorgraph::annotate
