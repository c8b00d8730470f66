#pragma once

#include <string>
#include <vector>

#include "priorgraph/io/cell_source.hpp"
#include "priorgraph/parallel/comm.hpp"
#include "priorgraph/parallel/log.hpp"
#include "priorgraph/simulate/experiment.hpp"

namespace priorgraph::simulate {

/// `count` distinct names: the `known` ones, or a fixed sample of them, and then made-up ones.
std::vector<std::string> name_genes(std::vector<std::string> known, Index count);

/// Streams the counts to an h5ad file, with the columns cell_type and batch. Collective.
void write_experiment(const parallel::Comm& comm, const std::string& path,
                      const Experiment& experiment, const std::vector<io::NameColumn>& genes,
                      bool gzip, parallel::Log& log);

}  // namespace priorgraph::simulate
