// A libFuzzer target for every parser of text. Each input is read as a table, as gene sets' rows,
// as a gene map, as labels and as a matrix. InputError is the only acceptable failure.
#include <cstdlib>
#include <filesystem>

#include "priorgraph/features/cell_stream.hpp"
#include "priorgraph/features/labels.hpp"
#include "priorgraph/io/output.hpp"
#include "priorgraph/io/table.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph {
namespace {

using parallel::Comm;

void try_to(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError&) {
    return;
  }
}

/// Holds the lists that a MatrixMarket input needs beside it.
std::string prepare() {
  std::string folder = std::filesystem::temp_directory_path() / "priorgraph-fuzz-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) std::abort();
  io::write_file(folder + "/genes.tsv", "ENSG00000000001\tRPL3\nENSG00000000002\tACTB\nx\tACTB\n");
  io::write_file(folder + "/barcodes.tsv", "a\nb\n");
  io::write_file(folder + "/known.csv", "gene,a,b\nRPL3,1,2\nACTB,3,4\n");
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
  MPI_Init(nullptr, nullptr);
  return folder;
}

void read_as_table(const std::string& path) {
  const io::Table table = io::read_table(path);
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    for (std::size_t column = 0; column < table.header.size(); ++column) {
      if (table.is_number(row, column)) table.number(row, column);
    }
  }
}

void read_as_matrix(const std::string& path, io::Orientation orientation) {
  parallel::Log log;
  const std::vector datasets{
      features::open_dataset(Comm::self(), path, {.file = {.orientation = orientation}}, log)};
  const auto cells =
      features::stream_cells(Comm::self(), datasets, features::match_genes(datasets, {}, log));
  cells.for_each_block([](Index, const compute::SparseRows& rows) {
    for (const float value : rows.values) {
      if (!(value > 0 && value < 9.22F)) std::abort();
    }
  });
}

void read_every_way(std::string_view input) {
  static const std::string folder = prepare();
  parallel::Log log;
  static const std::vector known(
      2, features::open_dataset(Comm::self(), folder + "/known.csv", {}, log));
  const std::string path = folder + "/input";
  io::write_file(path, input);
  try_to([&] { read_as_table(path); });
  try_to([&] { io::for_each_row(path, [](Index, auto&) {}); });
  try_to([&] { features::match_genes(known, features::read_gene_map(Comm::self(), path), log); });
  try_to([&] { features::read_factor(Comm::self(), known, path, log); });
  try_to([&] { read_as_matrix(path, static_cast<io::Orientation>(input.size() % 3)); });
}

}  // namespace
}  // namespace priorgraph

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  priorgraph::read_every_way({data, size});
  return 0;
}
