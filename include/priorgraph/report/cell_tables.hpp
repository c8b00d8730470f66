#pragma once

#include <optional>
#include <span>
#include <string>

#include "priorgraph/evaluate/campaign.hpp"
#include "priorgraph/evaluate/label_folds.hpp"
#include "priorgraph/features/gene_match.hpp"
#include "priorgraph/io/output.hpp"

/// The tables behind the reports on cell types. Counts cover all cells; what needs expression
/// comes from a sample of a few thousand.
namespace priorgraph::report {

/// This rank's cells, with what was found and what was known.
struct AnnotatedCells {
  features::Cells cells;
  std::span<const std::string> names;
  const annotate::Annotations& annotations;
  std::optional<features::Factor> given;
  std::optional<features::Factor> clusters;
  std::optional<features::Factor> batches;
};

/// `shared` has matched the model with `query`. Collective.
void write_annotation_tables(const parallel::Comm& comm, const io::OutputFolder& folder,
                             const annotate::Model& model, const features::Dataset& query,
                             const features::SharedGenes& shared, const AnnotatedCells& annotated,
                             compute::Key seed);

/// Of a finished campaign's first trial. Rank-local.
void write_crossval_tables(const io::OutputFolder& folder, const evaluate::LabelStudy& study,
                           const evaluate::Campaign& campaign, compute::Key seed);

/// Rank-local.
void write_marker_tables(const io::OutputFolder& folder, const std::vector<std::string>& types,
                         const std::vector<std::string>& genes,
                         const features::TypeStatistics& statistics,
                         const markers::Markers& markers);

}  // namespace priorgraph::report
