#pragma once

#include <string>
#include <vector>

#include "priorgraph/io/parts.hpp"
#include "priorgraph/markers/skip_gram.hpp"
#include "priorgraph/markers/walks.hpp"

namespace priorgraph::markers {

struct MarkerOptions {
  int genes_per_type = 65;
  /// A gene enters the graph if more than this share of some type expresses it.
  float least_share = 0.3F;
  WalkOptions walks;
  SkipGramOptions skip_gram;
};

struct Marker {
  std::int32_t gene;
  /// From the type, in the embedding.
  float distance;
  /// The shares of the type's cells, and of all other cells, that express the gene.
  float expressing;
  float expressing_elsewhere;
  /// Of the type's cells over all others.
  float log2_fold_change;

  bool operator==(const Marker&) const = default;
};

/// For each type, its genes by rising distance.
using Markers = std::vector<std::vector<Marker>>;

/// The specific genes of gCAnno (Yang et al. 2020): those nearest to each type in a node2vec
/// embedding of the type-gene graph. A gene that is higher in the other cells is passed over, so a
/// list can be short. The same on all ranks, and at any number of ranks and threads. Collective.
Markers find_markers(const parallel::Comm& comm, const features::TypeStatistics& statistics,
                     const MarkerOptions& options, compute::Key seed);

/// The genes that mark some type, ascending.
std::vector<std::int32_t> marker_genes(const Markers& markers);

void put_markers(io::Parts& parts, const std::string& name, const Markers& markers);
/// Checks them against the model's numbers of types and genes.
Markers get_markers(const io::Parts& parts, const std::string& name, Index types, Index genes);

}  // namespace priorgraph::markers
