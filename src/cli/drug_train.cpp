#include "commands.hpp"
#include "drug_flags.hpp"
#include "priorgraph/drug/trained.hpp"

namespace priorgraph::cli {
namespace {

class DrugTrain final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output").add("output MODEL.h5", &output_, "the model file", {.required = true});
    input_.declare(flags, true);
    model_.declare(flags);
  }

  void execute(Run& run) override {
    io::OutputFile output(run.comm(), output_, run.output_options());
    const auto device = compute::open_own_device(run.comm(), run.device_choice());
    model_.seed = run.options().seed;
    if (run.comm().size() > 1)
      run.log().note(
          "one model is trained by one rank and its threads; more ranks speed up crossval and "
          "predict");
    run.comm().agree([&] {
      if (!run.comm().is_root()) return;
      const drug::Priors priors = input_.load_priors(model_.seed);
      io::save_parts(output.file(), to_parts(drug::train(*device, input_.load_panel(run.log()),
                                                         priors, model_, run.log())));
    });
    output.commit();
  }

 private:
  std::string output_;
  DrugInputFlags input_;
  DrugModelFlags model_;
};

}  // namespace

std::unique_ptr<Command> make_drug_train() { return std::make_unique<DrugTrain>(); }

}  // namespace priorgraph::cli
