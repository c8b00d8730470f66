#include "priorgraph/evaluate/label_folds.hpp"

#include <algorithm>

#include "priorgraph/annotate/train.hpp"
#include "priorgraph/compute/rows.hpp"
#include "priorgraph/evaluate/label_metrics.hpp"

namespace priorgraph::evaluate {

using compute::select_rows;

Folds label_folds(const LabelStudy& study, const features::Factor& groups, Index count,
                  compute::Key seed) {
  if (!groups.levels.empty() && (count == 0 || count >= std::ssize(groups.levels))) return groups;
  std::vector<compute::Key> keys(study.names.size());
  std::ranges::transform(study.names, keys.begin(), compute::key_of);
  return random_folds(keys, {count, study.reference.labels, groups.codes, seed});
}

io::Parts run_label_task(compute::Device& device, const LabelStudy& study, Index task,
                         parallel::Log& log) {
  const annotate::Reference& all = study.reference;
  const LabelTrial& trial = study.trials[task / study.fold_count()];
  const Index fold = task % study.fold_count();
  Split split = split_of(study.folds[trial.repeat], fold);
  // Each fold draws its own stress, so that one lucky draw cannot decide the score.
  const compute::Key seed = compute::mix(trial.model.seed, fold);
  split.training = unbalanced(split.training, all.labels, all.types.size(), trial.stress.imbalance,
                              compute::mix(seed));
  const auto cells_of = [&](const std::string& side, std::span<const Index> rows) {
    const features::Cells cells = all.cells.subset(rows);
    return trial.stress.zero_in == side ? with_zeros(cells, trial.stress, seed) : cells;
  };

  const features::Factor labels{all.types.names, select_rows(all.labels, split.training)};
  const annotate::Reference training =
      annotate::make_reference(device.comm(), cells_of("reference", split.training), all.genes,
                               {&labels, 1}, select_rows(all.batches, split.training), log);
  io::Checkpoints none;
  const annotate::Model model =
      annotate::train(device, training, study.priors, trial.model, none, log);
  annotate::Annotations found = annotate::predict(device, model, cells_of("query", split.held_out),
                                                  select_rows(all.batches, split.held_out),
                                                  trial.model, study.query, none, log);
  std::vector<std::int32_t> type_in_all;
  for (const std::string& name : model.types.names) {
    type_in_all.push_back(static_cast<std::int32_t>(std::ranges::find(all.types.names, name) -
                                                    all.types.names.begin()));
  }
  for (std::int32_t& best : found.best) best = type_in_all[best];
  io::Parts result("fold");
  result.put("best", found.best);
  result.put("confidence", found.confidence);
  result.put("novelty", found.novelty);
  annotate::put_losses(result, model.losses);
  return result;
}

PooledFolds::PooledFolds(Index cells, float unknown_threshold)
    : annotations{.best = std::vector<std::int32_t>(cells, -1),
                  .confidence = std::vector<float>(cells),
                  .novelty = std::vector<float>(cells),
                  .unknown_threshold = unknown_threshold},
      truth(cells, ScoredCell::kUnlabelled) {}

void PooledFolds::add(const annotate::Reference& all, const Split& split, const io::Parts& result) {
  const auto best = result.get<std::vector<std::int32_t>>("best");
  const auto confidence = result.get<std::vector<float>>("confidence");
  const auto novelty = result.get<std::vector<float>>("novelty");
  std::vector<bool> trained(all.types.size());
  for (const Index cell : split.training) trained[all.labels[cell]] = true;
  for (std::size_t i = 0; i < split.held_out.size(); ++i) {
    const Index cell = split.held_out[i];
    annotations.best[cell] = best.at(i);
    annotations.confidence[cell] = confidence.at(i);
    annotations.novelty[cell] = novelty.at(i);
    truth[cell] = trained[all.labels[cell]] ? all.labels[cell] : ScoredCell::kNewType;
  }
}

}  // namespace priorgraph::evaluate
