#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input_options.hpp"
#include "priorgraph/annotate/reference.hpp"
#include "priorgraph/features/gene_match.hpp"

namespace priorgraph::cli {

/// The flags that name a labelled reference and its priors, and the calls that open them. The
/// members that take a communicator are collective.
struct ReferenceInput {
  std::vector<std::string> files;
  std::vector<std::string> labels;
  std::string batch;
  std::string pathways;
  std::string ligand_receptor;
  std::string gene_map;
  InputOptions input;

  void declare(Flags& flags, bool required);

  std::vector<features::Dataset> open(const parallel::Comm& comm,
                                      const features::DatasetOptions& options,
                                      parallel::Log& log) const;
  annotate::Priors read_priors(const parallel::Comm& comm, compute::Key seed) const;
  /// The values of --batch, if it is given.
  std::optional<features::Factor> read_batch(const parallel::Comm& comm,
                                             std::span<const features::Dataset> datasets,
                                             parallel::Log& log) const;
  annotate::Reference read(const parallel::Comm& comm, std::span<const features::Dataset> datasets,
                           const features::SharedGenes& shared,
                           const std::optional<features::Factor>& batches,
                           parallel::Log& log) const;
  /// All of the above, for a run that has no query.
  annotate::Reference read(const parallel::Comm& comm, std::span<const features::Dataset> datasets,
                           parallel::Log& log) const;
};

}  // namespace priorgraph::cli
