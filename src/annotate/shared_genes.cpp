#include "priorgraph/annotate/shared_genes.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "channel_sets.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/linear_algebra.hpp"
#include "priorgraph/compute/rows.hpp"

namespace priorgraph::annotate {
namespace {

using compute::Matrix;

// Refitting costs nothing in accuracy when the sample is the whole reference. From an atlas it
// would discard most cells, so more may be missing before it pays.
constexpr double kEnoughOfWholeReference = 0.95;
constexpr double kEnoughOfAtlas = 0.7;

std::vector<Index> present_columns(const Model& model, const features::SharedGenes& shared) {
  std::vector<Index> columns;
  for (std::size_t gene = 0; gene < shared.gene_of_model_gene.size(); ++gene) {
    const std::int32_t column = model.profile.column_of_gene[gene];
    if (column >= 0 && shared.gene_of_model_gene[gene] >= 0) columns.push_back(column);
  }
  return columns;
}

// The share of each row's sum of squares that lies in `columns`.
std::vector<double> shares_within(const Matrix& rows, std::span<const Index> columns) {
  std::vector<double> shares(rows.rows);
  for (Index i = 0; i < rows.rows; ++i) {
    for (const Index column : columns) shares[i] += rows(i, column) * rows(i, column);
    shares[i] /=
        std::inner_product(rows.row(i).begin(), rows.row(i).end(), rows.row(i).begin(), 1e-30);
  }
  return shares;
}

// Of what sets a type apart, for the type that loses most.
double coverage(const Model& model, std::span<const Index> columns) {
  Matrix offsets = model.discriminant.centroids;
  compute::subtract_from_rows(offsets, model.discriminant.centre());
  return std::ranges::min(shares_within(offsets, columns));
}

Model cut(Model model, const features::SharedGenes& shared, std::span<const Index> columns) {
  Matrix& centroids = model.discriminant.centroids;
  // Profiles have a fixed length, so the genes that remain grow.
  const std::vector<double> shares = shares_within(centroids, columns);
  centroids = transpose(select_rows(transpose(centroids), columns));
  for (Index type = 0; type < centroids.rows; ++type) {
    for (float& value : centroids.row(type)) value /= static_cast<float>(std::sqrt(shares[type]));
  }
  model.discriminant.noise = select_rows(model.discriminant.noise, columns);
  model.axes = select_rows(model.axes, columns);
  features::ProfileGenes profile{.scale = compute::select_rows(model.profile.scale, columns)};
  std::int32_t next = 0;
  for (std::size_t gene = 0; gene < shared.gene_of_model_gene.size(); ++gene) {
    if (shared.gene_of_model_gene[gene] < 0) continue;
    profile.column_of_gene.push_back(model.profile.column_of_gene[gene] >= 0 ? next++ : -1);
  }
  model.profile = std::move(profile);
  for (std::vector<markers::Marker>& markers : model.markers) {
    for (markers::Marker& marker : markers) marker.gene = shared.gene_of_model_gene[marker.gene];
    std::erase_if(markers, [](const markers::Marker& marker) { return marker.gene < 0; });
  }
  model.genes = shared.names;
  model.sample = {};
  return model;
}

Model train_on_sample(compute::Device& device, Model model, const features::SharedGenes& shared,
                      const ModelOptions& options, parallel::Log& log) {
  Sample& sample = model.sample;
  std::vector<Index> ids(sample.labels.size());
  std::iota(ids.begin(), ids.end(),
            device.comm().offsets_of(std::ssize(ids))[device.comm().rank()]);
  compute::SparseRows rows = features::restrict_genes(
      std::move(sample.cells), shared.gene_of_model_gene, std::ssize(shared.genes()));
  const Reference reference{
      features::Cells::in_memory(std::move(rows), shared.genes(), std::move(ids)), shared.names,
      model.types, sample.labels, sample.batches};
  Priors priors{.pairs = std::move(model.pairs)};
  for (Channel& channel : model.channels) {
    if (channel.de_novo) continue;
    (channel.title == kPathwayChannel ? priors.pathways : priors.ligand_receptor) =
        std::move(channel.sets);
  }
  io::Checkpoints none;
  return train(device, reference, priors, options, none, log);
}

}  // namespace

Model for_shared_genes(compute::Device& device, Model model, const features::SharedGenes& shared,
                       const ModelOptions& options, parallel::Log& log) {
  const bool refit = options.method != model.method;
  const std::size_t genes = model.gene_names().size();
  if (!refit && shared.genes().size() == genes) return model;
  const std::vector<Index> columns = present_columns(model, shared);
  const Index sampled = device.comm().sum<Index>(std::ssize(model.sample.labels));
  const Index cells = std::accumulate(model.types.cells.begin(), model.types.cells.end(), Index{0});
  const double enough = 2 * sampled >= cells ? kEnoughOfWholeReference : kEnoughOfAtlas;
  const std::string overlap =
      fmt::format("the query has {} of the model's {} genes, and {} of the {} that it chose",
                  shared.genes().size(), genes, columns.size(), model.profile.scale.size());
  if (!refit && options.uses_network() && coverage(model, columns) >= enough) {
    log.note(overlap + "; the others are cut from the model");
    return cut(std::move(model), shared, columns);
  }
  log.note(
      fmt::format("{}; refitting on those, from the model's sample of {} cells", overlap, sampled));
  return train_on_sample(device, std::move(model), shared, options, log);
}

}  // namespace priorgraph::annotate
