#pragma once

#include <optional>
#include <span>
#include <vector>

#include "priorgraph/annotate/model.hpp"
#include "priorgraph/features/cells.hpp"
#include "priorgraph/parallel/log.hpp"

namespace priorgraph::annotate {

/// This rank's labelled cells. Every type has some, on some rank.
struct Reference {
  features::Cells cells;
  features::GeneNames genes;
  Types types;
  std::vector<std::int32_t> labels;
  /// From 0.
  std::vector<std::int32_t> batches;
};

/// Leaves out the unlabelled cells, and the types that then have none. Of two levels of label, the
/// one with more types is trained on, and each of its types takes the other label that most of its
/// cells have. Fewer than two types are an InputError. Collective.
Reference make_reference(const parallel::Comm& comm, const features::Cells& cells,
                         features::GeneNames genes, std::span<const features::Factor> labels,
                         std::span<const std::int32_t> batches, parallel::Log& log);

/// A number from 0 for each of this rank's cells, which differs between files and between values of
/// `column`; cells with no value count as one batch. Collective.
std::vector<std::int32_t> batch_numbers(const parallel::Comm& comm,
                                        std::span<const features::Dataset> datasets,
                                        const std::optional<features::Factor>& column);

}  // namespace priorgraph::annotate
