#pragma once

#include <optional>
#include <string>
#include <vector>

#include "priorgraph/annotate/predict.hpp"
#include "priorgraph/features/dataset.hpp"
#include "run.hpp"

namespace priorgraph::cli {

/// A query file, and what is known about this rank's cells of it.
struct Query {
  features::Dataset dataset;
  io::FileOptions file_options;
  std::optional<features::Factor> batches;
  /// Only outputs may read these two.
  std::optional<features::Factor> truth;
  std::optional<features::Factor> clusters;
};

/// The flags that choose annotate's result files, and the calls that write them.
struct AnnotationOutput {
  std::string folder;
  std::string truth;
  std::string clusters;
  bool probabilities = false;
  bool embedding = false;
  bool h5ad = false;
  bool results_h5ad = false;

  void declare(Flags& flags);
  /// Every file that the command can write.
  static std::vector<std::string> file_names();
  /// Reads the truth and the clusters, so that a wrong name fails before the long work. Collective.
  void read_columns(Run& run, Query& query) const;
  /// Collective.
  void write(Run& run, const io::OutputFolder& files, const annotate::Model& model,
             const Query& query, annotate::Annotations annotations) const;
};

}  // namespace priorgraph::cli
