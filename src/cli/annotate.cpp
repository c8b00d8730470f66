#include "annotation_output.hpp"
#include "command.hpp"
#include "long_run.hpp"
#include "model_flags.hpp"
#include "priorgraph/annotate/shared_genes.hpp"
#include "priorgraph/annotate/train.hpp"
#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/report/cell_tables.hpp"
#include "priorgraph/report/page.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

using Stage = parallel::Log::Stage;

// A model on the genes that it shares with the query.
struct Annotator {
  annotate::Model model;
  annotate::ModelOptions options;
  features::SharedGenes shared;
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
    io::OutputFolder files(comm, output_.folder,
                           report::with_report_files(AnnotationOutput::file_names()),
                           run.output_options());
    io::Checkpoints checkpoints = long_run_.checkpoints(run, output_.folder);
    compute::Device& device = run.device();

    const Stage opening(run.log(), "opening");
    const features::DatasetOptions options = query_input_.dataset_options(reference_.input);
    Query query{features::open_dataset(comm, query_file_, options, run.log()), options.file};
    output_.read_columns(run, query);
    const Annotator annotator =
        model_file_.empty() ? from_reference(run, query, checkpoints) : from_file(run, query);

    const std::span dataset(&query.dataset, 1);
    query_options_.keep_probabilities = output_.probabilities;
    const features::Cells cells = features::stream_cells(comm, dataset, annotator.shared);
    annotate::Annotations annotations = annotate::predict(
        device, annotator.model, cells, annotate::batch_numbers(comm, dataset, query.batches),
        annotator.options, query_options_, checkpoints, run.log());
    run.for_report([&] {
      report::write_annotation_tables(comm, files, annotator.model, query.dataset, annotator.shared,
                                      {cells, features::cell_names(comm, dataset), annotations,
                                       query.truth, query.clusters, query.batches},
                                      run.options().seed);
    });
    output_.write(run, files, annotator.model, query, std::move(annotations));
    run.finish(files);
    checkpoints.clear();
  }

 private:
  Annotator from_reference(Run& run, Query& query, io::Checkpoints& checkpoints) const {
    const parallel::Comm& comm = run.comm();
    std::vector<features::Dataset> datasets =
        reference_.open(comm, reference_input_.dataset_options(reference_.input), run.log());
    datasets.push_back(query.dataset);
    const auto references = std::span(datasets).first(reference_.files.size());
    // Assigned, because GCC 12 destroys an omitted member twice if a later initialiser throws.
    Annotator annotator;
    annotator.options = model_.seeded(run.options().seed);
    annotator.shared = features::match_genes(
        datasets, features::read_gene_map(comm, reference_.gene_map), run.log());
    const auto batches = read_batches(run, references, query);
    const annotate::Reference reference =
        reference_.read(comm, references, annotator.shared, batches, run.log());
    annotator.model = annotate::train(run.device(), reference,
                                      reference_.read_priors(comm, annotator.options.seed),
                                      annotator.options, checkpoints, run.log());
    return annotator;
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

  Annotator from_file(Run& run, Query& query) const {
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
    const bool refit =
        settings.arguments() != as_trained || settings.options().method != model.method;
    if (refit)
      run.log().note("some model options differ from those that the model was trained with");

    Annotator annotator;
    annotator.options = settings.options();
    annotator.shared = features::match_model_genes(
        model.genes, dataset, features::read_gene_map(comm, reference_.gene_map), run.log());
    annotator.model = annotate::for_shared_genes(run.device(), std::move(model), annotator.shared,
                                                 annotator.options, refit, run.log());
    return annotator;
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
