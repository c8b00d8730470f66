#include "reference_input.hpp"

#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/priors/ligand_receptor.hpp"

namespace priorgraph::cli {

using features::Dataset;
using features::Factor;

void ReferenceInput::declare(Flags& flags, bool required) {
  flags.group("Reference")
      .add("reference FILE", &files, "labelled cells, in one or more files",
           {.required = required, .input = true})
      .add("labels L", &labels,
           "a column of the cell table, or a table of cell and label; twice for coarse and fine",
           {.required = required, .input = true})
      .add("batch COLUMN", &batch, "each cell's batch, in the reference, the query or both",
           {.input = true})
      .add("pathways GMT", &pathways, "gene sets; without them, sets are learned", {.input = true})
      .add("ligand-receptor TABLE", &ligand_receptor, "pairs; without them, sets are learned",
           {.input = true})
      .add("gene-map TABLE", &gene_map, "other names for genes: ids or orthologs", {.input = true});
  input.declare(flags);
}

std::vector<Dataset> ReferenceInput::open(const parallel::Comm& comm,
                                          const features::DatasetOptions& options,
                                          parallel::Log& log) const {
  std::vector<Dataset> datasets;
  datasets.reserve(files.size());
  for (const std::string& path : files)
    datasets.push_back(features::open_dataset(comm, path, options, log));
  return datasets;
}

annotate::Priors ReferenceInput::read_priors(const parallel::Comm& comm, compute::Key seed) const {
  const auto pairs = priors::read_ligand_receptor(comm, ligand_receptor);
  return {priors::read_gmt(comm, pathways), priors::walk_sets(pairs, seed), pairs};
}

std::optional<Factor> ReferenceInput::read_batch(const parallel::Comm& comm,
                                                 std::span<const Dataset> datasets,
                                                 parallel::Log& log) const {
  if (batch.empty()) return std::nullopt;
  return features::read_factor(comm, datasets, batch, log);
}

annotate::Reference ReferenceInput::read(const parallel::Comm& comm,
                                         std::span<const Dataset> datasets,
                                         const features::SharedGenes& shared,
                                         const std::optional<Factor>& batches,
                                         parallel::Log& log) const {
  std::vector<Factor> levels;
  levels.reserve(labels.size());
  for (const std::string& origin : labels)
    levels.push_back(features::read_factor(comm, datasets, origin, log));
  return annotate::make_reference(comm, features::stream_cells(comm, datasets, shared),
                                  shared.names, levels,
                                  annotate::batch_numbers(comm, datasets, batches), log);
}

annotate::Reference ReferenceInput::read(const parallel::Comm& comm,
                                         std::span<const Dataset> datasets,
                                         parallel::Log& log) const {
  return read(comm, datasets,
              features::match_genes(datasets, features::read_gene_map(comm, gene_map), log),
              read_batch(comm, datasets, log), log);
}

}  // namespace priorgraph::cli
