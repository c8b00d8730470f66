#include "drug_flags.hpp"

#include <charconv>
#include <cmath>

#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/priors/ligand_receptor.hpp"

namespace priorgraph::cli {
namespace {

std::optional<double> optional_number(const std::string& flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  double value = NAN;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && std::isfinite(value)) return value;
  throw InputError(flag + " must be a number, not " + io::in_quotes(text));
}

}  // namespace

void DrugInputFlags::declare(Flags& flags, bool trains) {
  const std::string ignored = trains ? "" : "; not used here, as the model holds it";
  flags.group("Input").add("expression FILE", &files.expression,
                           "cell lines or single cells, in any expression format",
                           {.required = true, .input = true});
  if (trains) {
    flags
        .add("response TABLE", &files.response, "wide, or long with a row for each sample and drug",
             {.required = true, .input = true})
        .add("response-column NAME", &files.response_options.column,
             "the column of responses, where its title is unusual")
        .add("group COLUMN", &files.group,
             "column or table of each cell's sample; folds keep a sample whole", {.input = true});
  }
  flags
      .add("response-unit", &unit,
           trains ? "by default that of the column's title, or else none"
                  : "must be the model's, if given",
           {.choices = drug::unit_names()})
      .add("drugs TABLE", &files.drugs, "drug, name, max_conc_uM and optionally min_conc_uM",
           {.input = true})
      .add("tissue TABLE", &tissue,
           "each sample's tissue, for crossval's baseline and folds and predict's groups",
           {.input = true})
      .add("gene-map TABLE", &files.gene_map, "ids and symbols, or orthologs", {.input = true})
      .add("pathways GMT", &pathways, "gene sets" + ignored, {.input = true})
      .add("ligand-receptor TABLE", &ligand_receptor, "pairs" + ignored, {.input = true});
  input.declare(flags);
}

drug::Panel DrugInputFlags::load_panel(parallel::Log& log) const {
  drug::PanelFiles given = files;
  given.dataset = input.dataset_options();
  given.response_options.unit = drug::parse_unit(unit);
  return drug::load_panel(given, log);
}

drug::Priors DrugInputFlags::load_priors(compute::Key seed) const {
  const auto self = parallel::Comm::self();
  return {priors::read_gmt(self, pathways),
          priors::walk_sets(priors::read_ligand_receptor(self, ligand_receptor), seed)};
}

void DrugModelFlags::declare(Flags& flags) {
  flags.group("Model")
      .add("graph-share X", &graph_share, "the graph network's weight beside the kernel model",
           {.most = 1})
      .add("branch-share X", &network.branch_share, "the graph branches' weight within the network",
           {.most = 1})
      .add("components", &network.components, "principal components that the network takes",
           {.least = 2, .most = 1024})
      .add("neighbours", &network.graph.neighbours, "the most that a sample has in a graph",
           {.least = 1, .most = 256})
      .add("loop-weight X", &network.graph.loop_weight,
           "of a sample itself, beside 1 for a neighbour", {.least = 0.01, .most = 1e6})
      .add("walks", &network.graph.walks.walks, "from each sample, for PPMI; 0 leaves PPMI out",
           {.most = 1000})
      .add("hidden", &network.training.hidden, "width of the first layer",
           {.least = 1, .most = 1024})
      .add("embedding", &network.training.embedding, "width of the second layer",
           {.least = 1, .most = 1024})
      .add("steps", &network.training.steps, "the fewest Adam steps", {.least = 1, .most = 100'000})
      .add("learning-rate X", &network.training.learning_rate, "at the start",
           {.least = 1e-6, .most = 1})
      .add("penalty X", &network.penalty, "on the network's weights", {.most = 1e6})
      .add("dropout X", &network.training.loss.dropout, "in the first layer", {.most = 0.9})
      .add("alpha X", &network.training.loss.alpha,
           "the weight of prediction against reconstruction", {.least = 0.01, .most = 1});
}

void ReadoutFlags::declare(Flags& flags) {
  flags.group("Readout")
      .add("dose X", &dose, "in uM; adds the share of cells killed")
      .add("threshold X", &threshold,
           "in uM; a lower IC50 is sensitive; by default each drug's top dose");
}

drug::ReadoutOptions ReadoutFlags::options() const {
  return {optional_number("--dose", dose), optional_number("--threshold", threshold)};
}

}  // namespace priorgraph::cli
