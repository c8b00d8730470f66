#include "priorgraph/features/survey.hpp"

#include <algorithm>
#include <numeric>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::features {
namespace {

constexpr Index kBlockEntries = Index{1} << 21;

double sum_of(const std::vector<float>& values) {
  constexpr Index kGrain = Index{1} << 18;
  std::vector<double> sums(values.size() / kGrain + 1);
  parallel::for_blocks(values.size(), kGrain, [&](Range run) {
    const float* data = values.data();
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index at = run.begin; at < run.end; ++at) sum += data[at];
    sums[run.begin / kGrain] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// The sum of all stored values, which must also suit `dataset` if there is one. Collective.
double read_through(const parallel::Comm& comm, const io::CellSource& source,
                    const Dataset* dataset, parallel::Log& log) {
  const Range share = comm.share(source.cell_count());
  double sum = 0;
  comm.agree([&] {
    source.expect(share);
    for (Range cells{share.begin, share.begin}; cells.end < share.end;) {
      const Index step =
          cells_per_block(dataset != nullptr ? dataset->entries_per_cell : 5000, kBlockEntries);
      cells = {cells.end, std::min(share.end, cells.end + step)};
      compute::SparseRows rows = source.read(cells);
      sum += sum_of(rows.values);
      if (dataset != nullptr) check_values(*dataset, cells.begin, rows);
      log.progress(cells.end - share.begin, share.size());
    }
  });
  return comm.sum(sum);
}

}  // namespace

FileSurvey survey_file(const parallel::Comm& comm, const std::string& path, DatasetOptions options,
                       parallel::Log& log) {
  const io::CellFile file = io::open_cell_file(comm, path, options.file);
  FileSurvey survey{.format = file.format};
  for (const io::StoredMatrix& matrix : file.matrices) survey.matrices.push_back(matrix.name);
  try {
    options.accept_scaled = true;
    survey.used = choose_dataset(comm, path, file, options, log);
    if (survey.used->values.scale == Scale::scaled)
      survey.problem = "scaled or negative values cannot be annotated";
  } catch (const InputError& error) {
    // A file whose genes cannot be named can still be described; a wrong flag is an error.
    if (!options.matrix.empty() || !options.gene_column.empty() || !options.file.genome.empty())
      throw;
    survey.problem = error.what();
  }

  const Dataset* used = survey.used ? &*survey.used : nullptr;
  const bool uses_main = used != nullptr && used->matrix == survey.matrices[0];
  std::shared_ptr<const io::CellSource> main;
  comm.agree([&] {
    main = uses_main ? used->source : file.matrices[0].open();
    survey.first_cell = main->cell_names({0, 1})[0];
  });
  survey.cells = main->cell_count();
  survey.cell_columns = main->column_titles();
  for (const io::NameColumn& naming : main->features().namings)
    survey.gene_columns.push_back(naming.title);
  survey.features = main->features().namings[0].names.size();
  survey.first_feature = main->features().namings[0].names[0];
  survey.sum = read_through(comm, *main, uses_main ? used : nullptr, log);
  if (used != nullptr && !uses_main) read_through(comm, *used->source, used, log);
  return survey;
}

}  // namespace priorgraph::features
