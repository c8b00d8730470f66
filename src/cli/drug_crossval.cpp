#include "campaign_flags.hpp"
#include "commands.hpp"
#include "drug_flags.hpp"
#include "priorgraph/evaluate/drug_results.hpp"
#include "priorgraph/report/drug_tables.hpp"

namespace priorgraph::cli {
namespace {

class DrugCrossval final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output").add("output DIR", &output_, "the folder of results", {.required = true});
    input_.declare(flags, true);
    flags.group("Campaign")
        .add("folds N|loo|tissue|TABLE", &folds_,
             "random folds, one sample or tissue out at a time, or given folds", {.input = true});
    campaign_.declare(flags);
    model_.declare(flags);
    readout_.declare(flags);
  }

  void execute(Run& run) override {
    const parallel::Comm& comm = run.comm();
    io::OutputFolder folder = run.open_results(output_, evaluate::kDrugResultFiles);
    const evaluate::Campaign campaign = campaign_.open(run, output_);
    comm.agree([&] { prepare(run); });
    const drug::Readout readout(panel_.responses.unit, panel_.responses.drugs, readout_.options());

    const evaluate::DrugTasks tasks(panel_, priors_, tissues_, trials_);
    if (!campaign.run(tasks.count(), tasks, run.log(), tasks.most_at_once())) return;
    std::string summary;
    comm.agree([&] {
      if (!comm.is_root()) return;
      const parallel::Log::Stage stage(run.log(), "scoring and writing");
      evaluate::DrugTasks::replay_log(campaign, run.log());
      summary = write_drug_results(folder, panel_, tissues_, readout, trials_,
                                   [&](Index trial) { return tasks.collect(campaign, trial); });
      run.for_report([&] {
        report::write_held_out_tables(folder, panel_, readout, tasks.collect(campaign, 0));
      });
    });
    run.finish(folder);
    campaign.clear();
    if (!run.options().quiet) run.print(summary);
  }

 private:
  void prepare(Run& run) {
    const compute::Key seed = run.options().seed;
    priors_ = input_.load_priors(seed);
    panel_ = input_.load_panel(run.log());
    if (!input_.tissue.empty())
      tissues_ = drug::read_sample_factor(panel_, input_.tissue, "tissue", run.log());
    if (drug::holds_single_cells(panel_.dataset) && panel_.groups.codes.empty()) {
      run.log().warn(
          "these look like single cells; without --group, cells of one sample fall on both sides "
          "of a fold and the figures are too high");
    }
    std::vector<evaluate::Folds> folds;
    for (Index repeat = 0; repeat < campaign_.repeats; ++repeat)
      folds.push_back(evaluate::drug_folds(panel_, folds_, tissues_, seed + repeat, run.log()));
    for (const GridPoint& point : campaign_.grid_points()) {
      for (Index repeat = 0; repeat < campaign_.repeats; ++repeat) {
        trials_.push_back({point.label, repeat, point.applied_to(model_), folds[repeat]});
        trials_.back().options.seed = seed + repeat;
      }
    }
  }

  std::string output_;
  std::string folds_ = "5";
  DrugInputFlags input_;
  CampaignFlags campaign_;
  DrugModelFlags model_;
  ReadoutFlags readout_;

  drug::Panel panel_;
  drug::Priors priors_;
  features::Factor tissues_;
  std::vector<evaluate::DrugTrial> trials_;
};

}  // namespace

std::unique_ptr<Command> make_drug_crossval() { return std::make_unique<DrugCrossval>(); }

}  // namespace priorgraph::cli
