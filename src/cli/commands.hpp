#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "command.hpp"

namespace priorgraph::cli {

struct CommandEntry {
  /// One word or two.
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::unique_ptr<Command> (*make)();
};

std::unique_ptr<Command> make_markers();
std::unique_ptr<Command> make_drug_train();
std::unique_ptr<Command> make_drug_predict();
std::unique_ptr<Command> make_drug_crossval();
std::unique_ptr<Command> make_annotate();
std::unique_ptr<Command> make_train();
std::unique_ptr<Command> make_crossval();
std::unique_ptr<Command> make_inspect();
std::unique_ptr<Command> make_simulate();

inline const std::vector<CommandEntry> kCommands{
    {"annotate", "--query FILE (--model FILE | --reference FILE... --labels L) --output DIR",
     "Say what type each cell is", make_annotate},
    {"train", "--reference FILE... --labels L --output MODEL.h5",
     "Learn a model from labelled cells", make_train},
    {"crossval", "--reference FILE... --labels L [--folds N] [--group COLUMN] --output DIR",
     "Measure accuracy on held-out cells of a reference", make_crossval},
    {"markers", "--reference FILE --labels L --output DIR",
     "List the genes that are specific to each type", make_markers},
    {"drug train", "--expression FILE --response TABLE --output MODEL.h5",
     "Learn drug responses from cell lines or single cells", make_drug_train},
    {"drug predict", "--expression FILE --model MODEL.h5 [--dose X] --output DIR",
     "Predict the drug responses of new cell lines or single cells", make_drug_predict},
    {"drug crossval", "--expression FILE --response TABLE --folds N|loo|tissue|TABLE --output DIR",
     "Measure the drug model and its baselines on held-out samples", make_drug_crossval},
    {"inspect", "FILE [--json]", "Describe an expression file and what a run would take from it",
     make_inspect},
    {"simulate", "--cells N [--like FILE --labels L] --output FILE",
     "Write simulated cells with known types", make_simulate},
};

}  // namespace priorgraph::cli
