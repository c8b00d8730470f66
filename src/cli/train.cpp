#include "priorgraph/annotate/train.hpp"

#include "command.hpp"
#include "long_run.hpp"
#include "model_flags.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

class Train final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output").add("output MODEL.h5", &output_, "the model file", {.required = true});
    reference_.declare(flags, true);
    model_.declare(flags);
    long_run_.declare(flags);
  }

  void execute(Run& run) override {
    const parallel::Comm& comm = run.comm();
    parallel::Log& log = run.log();
    io::OutputFile file(comm, output_, run.output_options());
    io::Checkpoints checkpoints = long_run_.checkpoints(run, output_);
    compute::Device& device = run.device();
    ModelSettings settings{model_, run.options().seed};

    const parallel::Log::Stage opening(log, "opening");
    const auto datasets = reference_.open(comm, reference_.input.dataset_options(), log);
    const annotate::Reference reference = reference_.read(comm, datasets, log);
    const annotate::Priors priors = reference_.read_priors(comm, settings.seed);
    const auto workload =
        annotate::training_workload(reference.types, datasets, reference.cells.genes().size());
    if (!long_run_.admit(run, estimate_footprint(workload, settings.options(), {}))) return;
    annotate::Model model =
        annotate::train(device, reference, priors, settings.options(), checkpoints, log);

    model.settings = settings.arguments();
    annotate::save_model(comm, file.file(), model);
    file.commit();
    checkpoints.clear();
    run.note_cost();
  }

 private:
  std::string output_;
  ReferenceInput reference_;
  ModelFlags model_;
  LongRunFlags long_run_;
};

}  // namespace

std::unique_ptr<Command> make_train() { return std::make_unique<Train>(); }

}  // namespace priorgraph::cli
