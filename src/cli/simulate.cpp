#include <algorithm>

#include <fmt/core.h>

#include "commands.hpp"
#include "input_options.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/priors/ligand_receptor.hpp"
#include "priorgraph/simulate/file.hpp"
#include "priorgraph/simulate/likeness.hpp"

namespace priorgraph::cli {
namespace {

class Simulate final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output")
        .add("cells", &experiment_.cells, "how many", {.least = 1, .most = 1e8, .required = true})
        .add("output FILE", &output_, "the h5ad file to write", {.required = true})
        .add("gzip", &gzip_, "compress the counts");
    flags.group("Cell types (keep these the same for a reference and its query)")
        .add("like FILE", &like_, "take genes, types and depth from real cells", {.input = true})
        .add("labels L", &labels_, "their types: a column, or a table of cell and label")
        .add("types", &types_, "with --like, its own unless more are asked for",
             {.least = 1, .most = simulate::kMostTypes})
        .add("genes", &genes_, "without --like", {.least = 50, .most = 100000})
        .add("pathways GMT", &pathways_, "without --like, name the genes after these sets'",
             {.input = true})
        .add("ligand-receptor TABLE", &ligand_receptor_, "likewise", {.input = true})
        .add("atlas-seed", &atlas_seed_,
             "invents the types; --seed draws batches and cells of them");
    flags.group("Experiment")
        .add("batches", &experiment_.batches, "each with its own biases",
             {.least = 1, .most = 1000})
        .add("expressed", &experiment_.expressed,
             "genes with a count in the mean cell; unless given, that of --like, or at most a "
             "quarter of --genes",
             {.least = 1})
        .add("separation", &experiment_.separation,
             "of related subtypes, in standard deviations; at 4 they do not overlap", {.most = 10});
    input_.declare(flags);
  }

  void execute(Run& run) override {
    if (like_.empty() != labels_.empty()) throw InputError("--like and --labels go together");
    io::OutputOptions output_options = run.output_options();
    output_options.inputs.push_back(labels_);
    io::OutputFile output(run.comm(), output_, output_options);
    simulate::Atlas atlas = like_.empty() ? invent(run) : imitate(run);
    if (run.flags().given("expressed") && 2 * experiment_.expressed > atlas.genes()) {
      throw InputError(
          fmt::format("--expressed may be at most half of the {} genes", atlas.genes()));
    }
    experiment_.seed = run.options().seed;
    experiment_.batches = std::min(experiment_.batches, experiment_.cells);
    run.log().note(fmt::format("simulating {} cells of {} types in {} batches, with {} genes",
                               experiment_.cells, atlas.types.size(), experiment_.batches,
                               atlas.genes()));
    const parallel::Log::Stage stage(run.log(), "simulation");
    simulate::write_experiment(run.comm(), output.file(), {std::move(atlas), experiment_},
                               gene_names_, gzip_, run.log());
    output.commit();
  }

 private:
  simulate::Atlas invent(Run& run) {
    std::vector<std::string> known = priors::read_gmt(run.comm(), pathways_).genes;
    for (const auto& pair : priors::read_ligand_receptor(run.comm(), ligand_receptor_)) {
      for (const std::string& complex : {pair.ligand, pair.receptor}) {
        std::ranges::copy(priors::genes_of_complex(complex), std::back_inserter(known));
      }
    }
    gene_names_ = {{"gene", simulate::name_genes(std::move(known), genes_)}};
    if (!run.flags().given("expressed")) {
      experiment_.expressed = std::min(experiment_.expressed, static_cast<double>(genes_) / 4);
    }
    return simulate::invent_atlas(genes_, types_, atlas_seed_);
  }

  simulate::Atlas imitate(Run& run) {
    if (run.flags().given("genes")) throw InputError("--genes cannot be used with --like");
    simulate::Likeness real = simulate::measure_likeness(
        run.comm(), features::open_dataset(run.comm(), like_, input_.dataset_options(), run.log()),
        labels_, run.log());
    if (!run.flags().given("types")) types_ = std::ssize(real.types);
    if (types_ < std::ssize(real.types)) {
      throw InputError(like_, fmt::format("it has {} types, more than --types", real.types.size()));
    }
    if (!run.flags().given("expressed")) experiment_.expressed = real.expressed;
    gene_names_ = std::move(real.genes);
    return simulate::extend_atlas(std::move(real.types), types_, atlas_seed_);
  }

  simulate::ExperimentOptions experiment_;
  std::string output_, like_, labels_, pathways_, ligand_receptor_;
  InputOptions input_;
  Index types_ = 8;
  Index genes_ = 20000;
  compute::Key atlas_seed_ = 0;
  bool gzip_ = false;
  std::vector<io::NameColumn> gene_names_;
};

}  // namespace

std::unique_ptr<Command> make_simulate() { return std::make_unique<Simulate>(); }

}  // namespace priorgraph::cli
