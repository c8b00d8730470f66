#include "annotation_output.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "priorgraph/annotate/tables.hpp"
#include "priorgraph/evaluate/label_results.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/markers/tables.hpp"

namespace priorgraph::cli {
namespace {

void write_metrics(Run& run, const io::OutputFolder& files, const annotate::Types& types,
                   const Query& query, const annotate::Annotations& annotations) {
  const parallel::Comm& comm = run.comm();
  const auto cells =
      evaluate::scored_cells(evaluate::true_types(*query.truth, types.names), annotations);
  const evaluate::LabelMetrics metrics = evaluate::score_labels(comm, cells, types.size());
  if (metrics.scored_cells == 0) run.log().warn("no label of --truth is a type of the reference");
  run.log().note(evaluate::summarise(metrics));
  const auto silhouette = [&](const features::Factor& groups) {
    return evaluate::silhouette(comm, annotations.embedding, groups.codes, annotations.keys);
  };
  nlohmann::ordered_json widths{{"silhouette_by_type", silhouette(*query.truth)}};
  if (query.batches) widths["silhouette_by_batch"] = silhouette(*query.batches);
  comm.agree([&] {
    if (comm.is_root()) evaluate::write_label_metrics(files, metrics, types.names, widths);
  });
}

void note_unknown(Run& run, const annotate::Annotations& annotations) {
  Index unknown = 0;
  for (Index cell = 0; cell < std::ssize(annotations.best); ++cell)
    unknown += annotations.is_unknown(cell) ? 1 : 0;
  run.log().note(fmt::format("annotated {} cells, of which {} are Unknown",
                             run.comm().sum<Index>(std::ssize(annotations.best)),
                             run.comm().sum(unknown)));
}

}  // namespace

void AnnotationOutput::declare(Flags& flags) {
  flags.group("Output")
      .add("output DIR", &folder, "for predictions.csv and the other results", {.required = true})
      .add("truth L", &truth, "the query's true labels, used only to write metrics.json",
           {.input = true})
      .add("clusters COLUMN", &clusters, "the query's clusters, each of which gets a label by vote",
           {.input = true})
      .add("probabilities", &probabilities, "write probabilities.csv, with a column for each type")
      .add("embedding", &embedding, "write embedding.csv")
      .add("h5ad", &h5ad, "write annotated.h5ad, a copy of the query with the results added")
      .add("results-h5ad", &results_h5ad, "write results.h5ad, which has obs and obsm only");
}

std::vector<std::string> AnnotationOutput::file_names() {
  std::vector<std::string> names = evaluate::kLabelMetricFiles;
  names.insert(names.end(), {"predictions.csv", "clusters.csv", "probabilities.csv",
                             "embedding.csv", "annotated.h5ad", "results.h5ad", "markers.csv"});
  return names;
}

void AnnotationOutput::read_columns(Run& run, Query& query) const {
  const auto read = [&](const std::string& origin) {
    return features::read_factor(run.comm(), {&query.dataset, 1}, origin, run.log());
  };
  if (!truth.empty()) query.truth = read(truth);
  if (!clusters.empty()) query.clusters = read(clusters);
}

void AnnotationOutput::write(Run& run, const io::OutputFolder& files, const annotate::Model& model,
                             const Query& query, annotate::Annotations annotations) const {
  const parallel::Comm& comm = run.comm();
  const parallel::Log::Stage writing(run.log(), "writing");
  note_unknown(run, annotations);
  if (query.truth) write_metrics(run, files, model.types, query, annotations);

  const std::vector<std::string> cells = features::cell_names(comm, {&query.dataset, 1});
  std::vector<io::CellColumn> columns = annotate::prediction_columns(model.types, annotations);
  const std::string votes =
      query.clusters ? annotate::vote_by_cluster(comm, *query.clusters, columns) : "";
  annotate::write_columns(comm, files.file("predictions.csv"), cells, columns);
  comm.agree([&] {
    if (!comm.is_root()) return;
    if (query.clusters) io::write_file(files.file("clusters.csv"), votes);
    io::write_file(files.file("markers.csv"),
                   markers_csv(model.markers, model.types.names, model.gene_names()));
  });
  if (probabilities) {
    annotate::write_matrix(comm, files.file("probabilities.csv"), cells, model.types.names,
                           annotations.probabilities);
  }
  if (embedding) {
    std::vector<std::string> titles;
    while (std::ssize(titles) < annotations.embedding.columns)
      titles.push_back(fmt::format("component_{}", titles.size() + 1));
    annotate::write_matrix(comm, files.file("embedding.csv"), cells, titles, annotations.embedding);
  }
  if (!h5ad && !results_h5ad) return;
  io::CellData data{std::move(columns)};
  for (io::CellColumn& column : data.columns) column.title = "priorgraph_" + column.title;
  data.embeddings.push_back({"X_priorgraph", std::move(annotations.embedding)});
  if (h5ad) {
    io::write_annotated_copy(comm, query.dataset.path, query.file_options,
                             files.file("annotated.h5ad"), data);
  }
  if (results_h5ad)
    io::write_h5ad(comm, files.file("results.h5ad"), {}, {.namings = {{}}}, cells, data);
}

}  // namespace priorgraph::cli
