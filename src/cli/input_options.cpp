#include "input_options.hpp"

namespace priorgraph::cli {

void InputOptions::declare(Flags& flags, const std::string& role) {
  const auto add = [&](const std::string& name, std::string* variable, const std::string& help,
                       const Accepts& accepts = {}) {
    if (role.empty()) {
      flags.add(name, variable, help, accepts);
    } else {
      flags.add(role + "-" + name, variable, "for the " + role + " alone", accepts);
    }
  };
  flags.group("Overriding what is detected");
  add("matrix NAME", &matrix, "X, raw or a layer; by default the one with most genes, then counts");
  add("scale", &scale, "what the values are; the logs are of 1 + x",
      {.choices = {"auto", "counts", "tpm", "log", "log2", "log10", "scaled"}});
  add("gene-column NAME", &gene_column,
      "the column of gene names, or index; by default the best match");
  add("genome NAME", &genome, "which one, in a file that holds several");
  add("rows", &rows, "what the rows of a text matrix are", {.choices = {"auto", "cells", "genes"}});
}

features::DatasetOptions InputOptions::dataset_options(const InputOptions& general) const {
  const auto value_of = [&](std::string InputOptions::*option) {
    return this->*option == InputOptions().*option ? general.*option : this->*option;
  };
  features::DatasetOptions options{.file = {.genome = value_of(&InputOptions::genome)},
                                   .matrix = value_of(&InputOptions::matrix),
                                   .gene_column = value_of(&InputOptions::gene_column)};
  if (const std::string name = value_of(&InputOptions::scale); name != "auto")
    options.scale = features::parse_scale(name);
  if (const std::string kind = value_of(&InputOptions::rows); kind != "auto") {
    options.file.orientation =
        kind == "cells" ? io::Orientation::cells_in_rows : io::Orientation::genes_in_rows;
  }
  return options;
}

}  // namespace priorgraph::cli
