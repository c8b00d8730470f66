#include "command.hpp"
#include "marker_flags.hpp"
#include "priorgraph/markers/tables.hpp"
#include "priorgraph/report/cell_tables.hpp"
#include "reference_input.hpp"

namespace priorgraph::cli {
namespace {

class FindMarkers final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.group("Output").add("output DIR", &output_, "for markers.csv and markers.gmt",
                              {.required = true});
    input_.declare(flags, true);
    declare_marker_flags(flags, options_);
  }

  void execute(Run& run) override {
    const parallel::Comm& comm = run.comm();
    parallel::Log& log = run.log();
    io::OutputFolder folder = run.open_results(output_, {"markers.csv", "markers.gmt"});
    const parallel::Log::Stage reading(log, "reading");
    const annotate::Reference reference =
        input_.read(comm, input_.open(comm, input_.input.dataset_options(), log), log);
    const features::TypeStatistics statistics =
        features::survey_cells(run.device(), reference.cells, reference.labels,
                               reference.types.size(), log)
            .statistics;

    const markers::Markers found = [&] {
      const parallel::Log::Stage finding(log, "markers");
      return markers::find_markers(comm, statistics, options_, run.options().seed);
    }();
    comm.agree([&] {
      if (!comm.is_root()) return;
      const auto& types = reference.types.names;
      const auto& genes = reference.cells.genes();
      io::write_file(folder.file("markers.csv"), markers_csv(found, types, genes));
      io::write_file(folder.file("markers.gmt"), markers_gmt(found, types, genes));
      run.for_report([&] { report::write_marker_tables(folder, types, genes, statistics, found); });
    });
    run.finish(folder);
  }

 private:
  std::string output_;
  ReferenceInput input_;
  markers::MarkerOptions options_;
};

}  // namespace

void declare_marker_flags(Flags& flags, markers::MarkerOptions& options) {
  markers::WalkOptions& walks = options.walks;
  markers::SkipGramOptions& skip_gram = options.skip_gram;
  flags.group("Markers")
      .add("markers-per-type N", &options.genes_per_type, "the most genes that a type gets",
           {.least = 1})
      .add("marker-share X", &options.least_share,
           "the share of some type that must express a gene", {.most = 1})
      .add("marker-walks N", &walks.walks_per_node, "walks from each node",
           {.least = 1, .most = 10000})
      .add("marker-walk-length N", &walks.length, "nodes on a walk", {.least = 2, .most = 200})
      .add("marker-p X", &walks.p, "node2vec's return parameter", {.least = 0.05, .most = 20})
      .add("marker-q X", &walks.q, "node2vec's in-out parameter", {.least = 0.05, .most = 20})
      .add("marker-window N", &walks.window, "the most steps from a node to its context",
           {.least = 1, .most = 200})
      .add("marker-dimensions N", &skip_gram.dimensions, "the embedding's greatest width",
           {.least = 2})
      .add("marker-steps N", &skip_gram.steps, "skip-gram steps over all counts", {.least = 1})
      .add("marker-decay X", &skip_gram.decay,
           "higher favours strong markers, lower exclusive ones", {.most = 10});
}

std::unique_ptr<Command> make_markers() { return std::make_unique<FindMarkers>(); }

}  // namespace priorgraph::cli
