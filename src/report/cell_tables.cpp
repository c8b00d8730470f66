#include "priorgraph/report/cell_tables.hpp"

#include <algorithm>
#include <numeric>

#include "activity.hpp"
#include "files.hpp"
#include "priorgraph/annotate/tables.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/features/components.hpp"
#include "priorgraph/features/gene_choice.hpp"
#include "priorgraph/features/projector.hpp"
#include "priorgraph/features/sampling.hpp"
#include "priorgraph/priors/aucell.hpp"
#include "priorgraph/report/umap.hpp"

namespace priorgraph::report {
namespace {

using compute::Matrix;
using compute::select_rows;
using features::Factor;
using parallel::Comm;

constexpr float kLowConfidence = 0.7F;

// The same on all ranks.
struct Sample {
  std::vector<std::string> names;
  compute::SparseRows cells;
  Matrix embedding;
  std::vector<float> confidence;
  std::vector<float> novelty;
  std::vector<std::pair<std::string, Factor>> factors;
  /// What expression is summarised by.
  Factor groups;
};

// Each cell's best type, or a last level for Unknown.
Factor labels_of(const annotate::Types& types, const annotate::Annotations& annotations) {
  Factor labels{types.names, annotations.best};
  labels.levels.emplace_back(annotate::kUnknown);
  // The page tells types apart by name.
  while (std::ranges::count(types.names, labels.levels.back()) > 0) labels.levels.back() += '*';
  for (Index cell = 0; cell < std::ssize(labels.codes); ++cell) {
    if (annotations.is_unknown(cell)) labels.codes[cell] = static_cast<std::int32_t>(types.size());
  }
  return labels;
}

// A fair sample, with enough of each rare group. It takes short runs of cells, as scattered ones
// would have most of a large compressed file inflated again.
std::vector<Index> sample_rows(const Comm& comm, const features::Cells& cells, const Factor& groups,
                               compute::Key seed) {
  constexpr Index kRunLength = 8;
  std::vector<compute::Key> keys;
  keys.reserve(cells.count());
  for (const Index id : cells.ids())
    keys.push_back(compute::mix(seed, id / kRunLength) + id % kRunLength);
  const Index count = std::ssize(groups.levels);
  const std::vector<Index> fair = features::uniform_sample(comm, keys, 3000);
  const std::vector<Index> rare = features::stratified_sample(comm, groups.codes, count, keys,
                                                              std::min<Index>(100 * count, 4000));
  std::vector<Index> rows;
  std::ranges::set_union(fair, rare, std::back_inserter(rows));
  return rows;
}

Sample take_sample(const Comm& comm, const AnnotatedCells& all, const Factor& labels,
                   const Factor& groups, compute::Key seed) {
  const std::vector<Index> rows = sample_rows(comm, all.cells, groups, seed);
  const auto gathered = [&](const auto& column) {
    return comm.gather_all(select_rows(column, rows));
  };
  Sample sample{.cells = {.columns = std::ssize(all.cells.genes())},
                .confidence = gathered(all.annotations.confidence),
                .novelty = gathered(all.annotations.novelty),
                .factors = {{"label", {labels.levels, gathered(labels.codes)}},
                            {"best_label", {labels.levels, gathered(all.annotations.best)}}},
                .groups = {groups.levels, gathered(groups.codes)}};
  for (const auto& [title, factor] : {std::pair{"given_label", &all.given},
                                      {"cluster", &all.clusters},
                                      {"batch", &all.batches}}) {
    if (*factor) sample.factors.push_back({title, {(*factor)->levels, gathered((*factor)->codes)}});
  }
  for (const Index row : rows) sample.names.push_back(all.names[row]);
  sample.names = comm.gather_all(sample.names);
  comm.agree([&] { sample.cells = all.cells.subset(rows).read(); });
  if (comm.size() > 1) sample.cells = gather_rows(comm, sample.cells);
  if (all.annotations.embedding.columns > 0)
    sample.embedding = gather_rows(comm, select_rows(all.annotations.embedding, rows));
  return sample;
}

std::string first_markers(std::span<const markers::Marker> markers,
                          const std::vector<std::string>& genes) {
  std::string text;
  for (const markers::Marker& marker : markers.first(std::min<std::size_t>(markers.size(), 8)))
    text += (text.empty() ? "" : " ") + genes[marker.gene];
  return text;
}

std::string types_table(const Comm& comm, const annotate::Types& types,
                        const annotate::Annotations& found, const markers::Markers& markers,
                        const std::vector<std::string>& genes) {
  enum Sum { kCells, kUnknown, kDoubtful, kConfidence, kSums };
  compute::Dense<double> sums(types.size(), kSums);
  for (Index cell = 0; cell < std::ssize(found.best); ++cell) {
    const auto row = sums.row(found.best[cell]);
    ++row[found.is_unknown(cell) ? kUnknown : kCells];
    if (found.is_unknown(cell)) continue;
    row[kDoubtful] += found.confidence[cell] < kLowConfidence ? 1 : 0;
    row[kConfidence] += found.confidence[cell];
  }
  comm.sum_each<double>(sums.values);
  io::CsvWriter csv;
  csv.add_row({"type", "reference_cells", "cells", "unknown", "low_confidence", "mean_confidence",
               "markers"});
  for (Index type = 0; type < types.size(); ++type) {
    csv.add(types.names[type]).add(types.cells[type]);
    for (const Sum sum : {kCells, kUnknown, kDoubtful})
      csv.add(static_cast<Index>(sums(type, sum)));
    csv.add(sums(type, kConfidence) / sums(type, kCells), 3);
    csv.add(first_markers(markers[type], genes)).end_row();
  }
  return csv.text();
}

std::string flow_table(const Comm& comm, const char* title, const Factor& from, const Factor& to) {
  compute::Dense<Index> cells(std::ssize(from.levels), std::ssize(to.levels));
  for (std::size_t cell = 0; cell < from.codes.size(); ++cell) {
    if (from.codes[cell] >= 0) ++cells(from.codes[cell], to.codes[cell]);
  }
  comm.sum_each<Index>(cells.values);
  io::CsvWriter csv;
  csv.add_row({title, "label", "cells"});
  for (Index i = 0; i < cells.rows; ++i) {
    for (Index j = 0; j < cells.columns; ++j) {
      if (cells(i, j) > 0) csv.add(from.levels[i]).add(to.levels[j]).add(cells(i, j)).end_row();
    }
  }
  return csv.text();
}

std::string cells_table(const Sample& sample, const Matrix& map) {
  io::CsvWriter csv;
  csv.add("cell").add("umap_1").add("umap_2").add("confidence").add("novelty");
  for (const auto& [title, factor] : sample.factors) csv.add(title);
  csv.end_row();
  for (Index i = 0; i < map.rows; ++i) {
    csv.add(sample.names[i]).add(map(i, 0), 4).add(map(i, 1), 4);
    csv.add(sample.confidence[i], 3).add(sample.novelty[i], 3);
    for (const auto& [title, factor] : sample.factors)
      csv.add(factor.codes[i] < 0 ? std::string_view() : factor.levels[factor.codes[i]]);
    csv.end_row();
  }
  return csv.text();
}

std::string cell_pathways_table(const Sample& sample, const SetActivity& activity,
                                std::span<const TopSet> top) {
  top = top.first(std::min<std::size_t>(top.size(), 24));
  io::CsvWriter csv;
  csv.add("cell");
  for (const TopSet& one : top) csv.add(activity.names[one.set]);
  csv.end_row();
  for (Index i = 0; i < activity.scores.rows; ++i) {
    csv.add(sample.names[i]);
    for (const TopSet& one : top) csv.add(activity.scores(i, one.set), 2);
    csv.end_row();
  }
  return csv.text();
}

std::string training_table(std::span<const learn::Loss> losses) {
  io::CsvWriter csv;
  csv.add_row({"epoch", "supervised", "consistency", "reconstruction"});
  for (Index epoch = 0; const learn::Loss& loss : losses)
    csv.add(++epoch).add(loss.supervised).add(loss.consistency).add(loss.reconstruction).end_row();
  return csv.text();
}

// What the tables need of a model.
struct Knowledge {
  const features::GeneNames& genes;
  const markers::Markers& markers;
  std::span<const annotate::Channel> channels;
  std::span<const priors::LigandReceptorPair> pairs;
  std::span<const learn::Loss> losses;
};

std::unique_ptr<compute::Device> own_cpu() {
  return compute::open_device(Comm::self(), compute::DeviceChoice::kCpu);
}

features::TypeStatistics statistics_of(const Sample& sample, const features::Cells& all) {
  parallel::Log silent;
  const auto cells = features::Cells::in_memory(sample.cells, all.genes(),
                                                std::vector<Index>(sample.names.size()));
  return features::survey_cells(*own_cpu(), cells, sample.groups.codes,
                                std::ssize(sample.groups.levels), silent)
      .statistics;
}

void write_sample_tables(compute::Device& device, const io::OutputFolder& folder,
                         const Sample& sample, const features::TypeStatistics& statistics,
                         const Knowledge& known, compute::Key seed) {
  const auto write = [&](const char* name, const std::string& text) {
    io::write_file(folder.file(name), text);
  };
  const std::vector<std::string>& genes = known.genes.front().names;
  const std::vector<std::int32_t>& labels = sample.groups.codes;
  const TypeSummary types{sample.groups.levels, statistics, types_to_show(statistics.cells)};
  write(kCellsFile, cells_table(sample, umap(device, sample.embedding, {.seed = seed})));
  write(kMarkersFile, marker_dots(types, known.markers, genes));
  if (!known.pairs.empty())
    write(kPairsFile, correlated_pairs(sample.cells, labels, types, known.pairs, known.genes));
  if (!known.losses.empty()) write(kTrainingFile, training_table(known.losses));

  SimilarityTable similarity(types, known.markers);
  compute::SparseRows ranks;
  // A set can only stand out, and types can only be alike, among several types.
  const auto channels = known.channels.first(types.shown.size() > 1 ? known.channels.size() : 0);
  if (!channels.empty())
    ranks = priors::rank_weights(device, sample.cells, priors::tie_order(genes));
  for (const annotate::Channel& channel : channels) {
    const SetActivity activity = set_activity(ranks, labels, types, channel.sets, known.genes);
    if (activity.names.empty()) continue;
    similarity.add(channel.title + (channel.de_novo ? " (learned sets)" : ""), activity.mean);
    if (channel.title != annotate::kPathwayChannel) continue;
    const std::vector<TopSet> top = top_sets(activity);
    write(kPathwaysFile, pathway_dots(types, activity, top));
    write(kCellPathwaysFile, cell_pathways_table(sample, activity, top));
  }
  write(kSimilarityFile, similarity.text());
}

std::string gene_facts(const features::Dataset& query, const features::SharedGenes& shared) {
  std::size_t reference_genes = shared.gene_of_model_gene.size();
  for (const auto& [source, genes] : shared.gene_of_feature) {
    if (source != query.source.get()) reference_genes = std::max(reference_genes, genes.size());
  }
  io::CsvWriter csv;
  csv.add_row({"shared_genes", "reference_genes", "query_genes"});
  csv.add(shared.genes().size()).add(reference_genes);
  csv.add(shared.gene_of_feature.at(query.source.get()).size()).end_row();
  return csv.text();
}

}  // namespace

void write_annotation_tables(const Comm& comm, const io::OutputFolder& folder,
                             const annotate::Model& model, const features::Dataset& query,
                             const features::SharedGenes& shared, const AnnotatedCells& annotated,
                             compute::Key seed) {
  const Factor labels = labels_of(model.types, annotated.annotations);
  const std::string types =
      types_table(comm, model.types, annotated.annotations, model.markers, model.gene_names());
  const auto& from = annotated.given ? annotated.given : annotated.clusters;
  const std::string flow =
      from ? flow_table(comm, annotated.given ? "given_label" : "cluster", *from, labels) : "";
  const Sample sample = take_sample(comm, annotated, labels, labels, seed);
  comm.agree([&] {
    if (!comm.is_root()) return;
    io::write_file(folder.file(kFactsFile), gene_facts(query, shared));
    io::write_file(folder.file(kTypesFile), types);
    if (from) io::write_file(folder.file(kFlowFile), flow);
    write_sample_tables(*own_cpu(), folder, sample, statistics_of(sample, annotated.cells),
                        {model.genes, model.markers, model.channels, model.pairs, model.losses},
                        seed);
  });
}

void write_crossval_tables(const io::OutputFolder& folder, const evaluate::LabelStudy& study,
                           const evaluate::Campaign& campaign, compute::Key seed) {
  const Comm self = Comm::self();
  const annotate::Reference& reference = study.reference;
  const annotate::Priors& priors = study.priors;
  evaluate::PooledFolds pooled(reference.cells.count(), study.query.unknown_threshold);
  for (Index fold = 0; fold < study.fold_count(); ++fold)
    pooled.add(reference, evaluate::split_of(study.folds.front(), fold), campaign.result(fold));
  const annotate::Annotations& held_out = pooled.annotations;
  const Factor given{reference.types.names, reference.labels};
  const Factor labels = labels_of(reference.types, held_out);
  AnnotatedCells all{reference.cells, study.names, held_out, given};
  if (const std::int32_t last = std::ranges::max(reference.batches); last > 0) {
    all.batches = {.codes = reference.batches};
    for (int batch = 0; batch <= last; ++batch)
      all.batches->levels.push_back(std::to_string(batch + 1));
  }
  Sample sample = take_sample(self, all, labels, given, seed);

  // Each fold had a model of its own, so the markers and the map come from the sample.
  const features::TypeStatistics statistics = statistics_of(sample, reference.cells);
  const markers::Markers markers = markers::find_markers(self, statistics, {}, seed);
  const auto device = own_cpu();
  const compute::SparseArray cells = lend(*device, sample.cells);
  const features::ProfileGenes genes =
      features::fit_profile_genes(*device, features::gene_relevance(statistics), cells,
                                  sample.groups.codes, reference.types.size());
  const compute::SparseRows profiles =
      download(*device, features::to_profiles(*device, cells, genes));
  const Index components = std::clamp<Index>(reference.types.size(), 20, 60);
  sample.embedding = features::project(
      *device, profiles, features::principal_components(*device, profiles, components));

  std::vector<annotate::Channel> channels{
      {annotate::kLigandReceptorChannel, priors.ligand_receptor},
      {annotate::kPathwayChannel, priors.pathways}};
  std::erase_if(channels, [](const auto& channel) { return channel.sets.size() == 0; });
  io::write_file(folder.file(kTypesFile),
                 types_table(self, reference.types, held_out, markers, reference.cells.genes()));
  io::write_file(folder.file(kFlowFile), flow_table(self, "given_label", given, labels));
  write_sample_tables(
      *device, folder, sample, statistics,
      {reference.genes, markers, channels, priors.pairs, annotate::get_losses(campaign.result(0))},
      seed);
}

void write_marker_tables(const io::OutputFolder& folder, const std::vector<std::string>& types,
                         const std::vector<std::string>& genes,
                         const features::TypeStatistics& statistics,
                         const markers::Markers& markers) {
  io::CsvWriter csv;
  csv.add_row({"type", "reference_cells", "marker_count", "markers"});
  for (std::size_t type = 0; type < types.size(); ++type) {
    csv.add(types[type]).add(statistics.cells[type]).add(markers[type].size());
    csv.add(first_markers(markers[type], genes)).end_row();
  }
  io::write_file(folder.file(kTypesFile), csv.text());
  const TypeSummary summary{types, statistics, types_to_show(statistics.cells)};
  io::write_file(folder.file(kMarkersFile), marker_dots(summary, markers, genes));
  io::write_file(folder.file(kSimilarityFile), SimilarityTable(summary, markers).text());
}

}  // namespace priorgraph::report
