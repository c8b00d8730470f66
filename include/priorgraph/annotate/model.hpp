#pragma once

#include <string>
#include <vector>

#include "priorgraph/annotate/discriminant.hpp"
#include "priorgraph/features/dataset.hpp"
#include "priorgraph/features/profiles.hpp"
#include "priorgraph/io/parts.hpp"
#include "priorgraph/learn/linear_classifier.hpp"
#include "priorgraph/learn/objective.hpp"
#include "priorgraph/markers/markers.hpp"
#include "priorgraph/priors/ligand_receptor.hpp"

namespace priorgraph::annotate {

/// The reference's types.
struct Types {
  /// Sorted.
  std::vector<std::string> names;
  std::vector<Index> cells;
  /// Where the reference had two levels of label: the coarse names, and each type's among them.
  std::vector<std::string> coarse_names;
  std::vector<std::int32_t> coarse_of_type;

  Index size() const { return std::ssize(names); }
};

/// The user's prior knowledge; either may be empty.
struct Priors {
  priors::GeneSets pathways;
  priors::GeneSets ligand_receptor;
  /// What the ligand-receptor sets were made from.
  std::vector<priors::LigandReceptorPair> pairs;
};

constexpr const char* kPathwayChannel = "pathway";
constexpr const char* kLigandReceptorChannel = "ligand-receptor";

/// The gene sets of one channel.
struct Channel {
  std::string title;
  priors::GeneSets sets;
  bool de_novo = false;
};

/// This rank's share of a stratified sample of the reference, normalised over all its genes.
struct Sample {
  compute::SparseRows cells;
  std::vector<std::int32_t> labels;
  std::vector<std::int32_t> batches;
};

/// All that annotation needs. The same on all ranks, but for the sample.
struct Model {
  std::string method;
  /// The flags that it was trained with.
  std::vector<std::string> settings;
  features::GeneNames genes;
  Types types;
  markers::Markers markers;
  Sample sample;
  /// For the report alone.
  std::vector<priors::LigandReceptorPair> pairs;

  features::ProfileGenes profile;
  Discriminant discriminant;
  /// The reference's principal axes. Profile genes by components.
  compute::Matrix axes;

  /// Of the graph method.
  std::vector<Channel> channels;
  learn::Network network;
  std::vector<learn::Loss> losses;
  /// Of the other two, over the marker genes.
  learn::LinearClassifier classifier;

  const std::vector<std::string>& gene_names() const { return genes.front().names; }
  bool is_trained() const { return !network.weights.empty() || classifier.weights.rows > 0; }
};

/// Gathers the sample. Collective.
void put_model(const parallel::Comm& comm, io::Parts& parts, const Model& model);
/// Takes the sample out of the parts, and checks that they fit each other. The model may be
/// untrained.
Model get_model(const parallel::Comm& comm, io::Parts& parts);

void put_losses(io::Parts& parts, const std::vector<learn::Loss>& losses);
std::vector<learn::Loss> get_losses(const io::Parts& parts);

/// Both collective.
void save_model(const parallel::Comm& comm, const std::string& path, const Model& model);
Model load_model(const parallel::Comm& comm, const std::string& path);

}  // namespace priorgraph::annotate
