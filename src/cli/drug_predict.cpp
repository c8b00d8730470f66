#include "commands.hpp"
#include "drug_flags.hpp"
#include "priorgraph/drug/prediction_tables.hpp"
#include "priorgraph/drug/query.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/parallel/error.hpp"
#include "priorgraph/report/drug_tables.hpp"

namespace priorgraph::cli {
namespace {

class DrugPredict final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output").add("output DIR", &output_, "the folder of results", {.required = true});
    flags.group("Input").add("model MODEL.h5", &model_, "from drug train",
                             {.required = true, .input = true});
    input_.declare(flags, false);
    readout_.declare(flags);
    flags
        .add("group COLUMN", &groups_,
             "columns or tables to pool cells by, such as cluster and sample", {.input = true})
        .add("only DRUG", &only_, "ids or names of the drugs to predict");
  }

  void execute(Run& run) override {
    const parallel::Comm& comm = run.comm();
    io::OutputFolder folder = run.open_results(output_, drug::kPredictionFiles);

    const parallel::Log::Stage reading(run.log(), "reading");
    const drug::TrainedModel trained = load_model(run);
    const drug::Readout readout(trained.unit, trained.drugs, readout_.options());
    drug::Predictions predictions{.drugs = drug::find_drugs(trained.drugs, only_)};
    features::DatasetOptions options = input_.input.dataset_options();
    options.accept_scaled = true;
    const features::Dataset dataset =
        features::open_dataset(comm, input_.files.expression, options, run.log());
    predictions.samples = comm.gather_all(features::cell_names(comm, {&dataset, 1}));
    comm.agree([&] {
      if (comm.is_root())
        predictions.groupings = read_groupings(dataset, predictions.samples, run.log());
    });
    predictions.scores = drug::score_query(
        comm, *compute::open_own_device(comm, run.device_choice()), trained, dataset,
        features::read_gene_map(comm, input_.files.gene_map), predictions.drugs, run.log());
    comm.agree([&] {
      const parallel::Log::Stage writing(run.log(), "writing");
      if (!comm.is_root()) return;
      drug::write_predictions(folder, trained, readout, predictions);
      run.for_report(
          [&] { report::write_prediction_tables(folder, trained, readout, predictions); });
    });
    run.finish(folder);
  }

 private:
  drug::TrainedModel load_model(Run& run) const {
    drug::TrainedModel trained = drug::from_parts(io::load_parts(run.comm(), model_));
    if (!input_.unit.empty() && input_.unit != unit_name(trained.unit)) {
      throw InputError(model_,
                       "predicts in the unit " + unit_name(trained.unit) + ", not " + input_.unit);
    }
    run.comm().agree([&] { drug::read_drug_facts(input_.files.drugs, trained.drugs, run.log()); });
    return trained;
  }

  std::vector<drug::Grouping> read_groupings(const features::Dataset& dataset,
                                             const std::vector<std::string>& samples,
                                             parallel::Log& log) const {
    std::vector<drug::Grouping> groupings;
    for (const std::string& origin : groups_) {
      groupings.push_back(
          {origin.substr(origin.find_last_of(":/") + 1),
           features::read_factor(parallel::Comm::self(), {&dataset, 1}, origin, log)});
    }
    if (!input_.tissue.empty())
      groupings.push_back(
          {"tissue", drug::read_sample_factor(dataset, samples, input_.tissue, "tissue", log)});
    if (drug::holds_single_cells(dataset))
      groupings.push_back({"file", {{"all"}, std::vector<std::int32_t>(samples.size())}});
    return groupings;
  }

  std::string output_;
  std::string model_;
  DrugInputFlags input_;
  ReadoutFlags readout_;
  std::vector<std::string> groups_;
  std::vector<std::string> only_;
};

}  // namespace

std::unique_ptr<Command> make_drug_predict() { return std::make_unique<DrugPredict>(); }

}  // namespace priorgraph::cli
