#include <functional>
#include <utility>

#include "annotation_output.hpp"
#include "command.hpp"
#include "long_run.hpp"
#include "model_flags.hpp"
#include "priorgraph/annotate/shared_genes.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/report/cell_tables.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

using Stage = parallel::Log::Stage;

// What is known before the long work, which `fit` then does: it gives a model on the shared genes.
struct Plan {
  annotate::ModelOptions options;
  features::SharedGenes shared;
  annotate::Workload workload;
  std::function<annotate::Model(const Plan&)> fit;
};

class Annotate final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Input")
        .add("query FILE", &query_file_, "the cells to annotate", {.required = true, .input = true})
        .add("model FILE", &model_file_,
             "from 'priorgraph train'; or give --reference and --labels", {.input = true});
    output_.declare(flags);
    reference_.declare(flags, false);
    reference_input_.declare(flags, "reference");
    query_input_.declare(flags, "query");
    declare_query_flags(flags, query_options_);
    model_.declare(flags);
    long_run_.declare(flags);
  }

  void execute(Run& run) override {
    if (model_file_.empty() == reference_.files.empty())
      throw InputError("give either --model or --reference; see --help");
    if (model_file_.empty() && reference_.labels.empty())
      throw InputError("--reference needs --labels");
    const parallel::Comm& comm = run.comm();
    io::OutputFolder files = run.open_results(output_.folder, AnnotationOutput::file_names());
    io::Checkpoints checkpoints = long_run_.checkpoints(run, output_.folder);
    compute::Device& device = run.device();

    const Stage opening(run.log(), "opening");
    const features::DatasetOptions options = query_input_.dataset_options(reference_.input);
    Query query{features::open_dataset(comm, query_file_, options, run.log()), options.file};
    output_.read_columns(run, query);
    Plan plan =
        model_file_.empty() ? from_reference(run, query, checkpoints) : from_file(run, query);
    plan.workload.query_cells = query.dataset.cell_count();
    plan.workload.entries_per_cell =
        std::max(plan.workload.entries_per_cell, query.dataset.entries_per_cell);
    query_options_.keep_probabilities = output_.probabilities;
    if (!long_run_.admit(run, estimate_footprint(plan.workload, plan.options, query_options_)))
      return;
    const annotate::Model model = std::exchange(plan.fit, {})(plan);

    const std::span dataset(&query.dataset, 1);
    const features::Cells cells = features::stream_cells(comm, dataset, plan.shared);
    annotate::Annotations annotations = annotate::predict(
        device, model, cells, annotate::batch_numbers(comm, dataset, query.batches), plan.options,
        query_options_, checkpoints, run.log());
    run.for_report([&] {
      report::write_annotation_tables(comm, files, model, query.dataset, plan.shared,
                                      {cells, features::cell_names(comm, dataset), annotations,
                                       query.truth, query.clusters, query.batches},
                                      run.options().seed);
    });
    output_.write(run, files, model, query, std::move(annotations));
    run.finish(files);
    checkpoints.clear();
  }

 private:
  Plan from_reference(Run& run, Query& query, io::Checkpoints& checkpoints) const {
    const parallel::Comm& comm = run.comm();
    std::vector<features::Dataset> datasets =
        reference_.open(comm, reference_input_.dataset_options(reference_.input), run.log());
    datasets.push_back(query.dataset);
    const auto references = std::span(datasets).first(reference_.files.size());
    Plan plan{model_.seeded(run.options().seed),
              features::match_genes(datasets, features::read_gene_map(comm, reference_.gene_map),
                                    run.log())};
    const auto batches = read_batches(run, references, query);
    annotate::Reference reference =
        reference_.read(comm, references, plan.shared, batches, run.log());
    plan.workload =
        annotate::training_workload(reference.types, references, plan.shared.genes().size());
    plan.fit = [&run, &checkpoints, reference = std::move(reference),
                priors = reference_.read_priors(comm, plan.options.seed)](const Plan& own) {
      return annotate::train(run.device(), reference, priors, own.options, checkpoints, run.log());
    };
    return plan;
  }

  // Returns the reference's batches and sets the query's. One of the two may lack them.
  std::optional<features::Factor> read_batches(Run& run,
                                               std::span<const features::Dataset> references,
                                               Query& query) const {
    std::optional<features::Factor> batches;
    try {
      batches = reference_.read_batch(run.comm(), references, run.log());
    } catch (const InputError& absent) {
      run.log().note(std::string("no batches for the reference: ") + absent.what());
    }
    try {
      query.batches = reference_.read_batch(run.comm(), {&query.dataset, 1}, run.log());
    } catch (const InputError& absent) {
      if (!batches) throw;
      run.log().note(std::string("no batches for the query: ") + absent.what());
    }
    return batches;
  }

  Plan from_file(Run& run, Query& query) const {
    const parallel::Comm& comm = run.comm();
    const std::span dataset(&query.dataset, 1);
    query.batches = reference_.read_batch(comm, dataset, run.log());
    annotate::Model model = annotate::load_model(comm, model_file_);
    if (!reference_.pathways.empty() || !reference_.ligand_receptor.empty()) {
      run.log().note(
          "the model holds its own gene sets, so --pathways and --ligand-receptor are not used");
    }
    ModelSettings settings;
    try {
      settings.apply(model.settings);
    } catch (const InputError& error) {
      throw InputError(model_file_,
                       std::string("has a setting that this version lacks: ") + error.what());
    }
    const std::vector<std::string> as_trained = settings.arguments();
    std::vector<std::string> given = ModelSettings{model_, run.options().seed}.arguments();
    std::erase_if(given, [&](const std::string& argument) {
      return !run.flags().given(argument.substr(2, argument.find('=') - 2));
    });
    settings.apply(given);
    if (settings.arguments() != as_trained) {
      run.log().note(
          "some options differ from the model's own; those for training count only if it is "
          "refitted");
    }
    Plan plan{
        settings.options(),
        features::match_model_genes(model.genes, dataset,
                                    features::read_gene_map(comm, reference_.gene_map), run.log())};
    plan.workload.types = model.types.size();
    plan.fit = [&run, model = std::move(model)](const Plan& own) mutable {
      return annotate::for_shared_genes(run.device(), std::move(model), own.shared, own.options,
                                        run.log());
    };
    return plan;
  }

  std::string query_file_;
  std::string model_file_;
  AnnotationOutput output_;
  ReferenceInput reference_;
  InputOptions reference_input_;
  InputOptions query_input_;
  annotate::QueryOptions query_options_;
  ModelFlags model_;
  LongRunFlags long_run_;
};

}  // namespace

std::unique_ptr<Command> make_annotate() { return std::make_unique<Annotate>(); }

}  // namespace priorgraph::cli
