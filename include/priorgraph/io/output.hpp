#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "priorgraph/parallel/comm.hpp"

namespace priorgraph::io {

struct OutputOptions {
  /// Allows an earlier result to be replaced.
  bool force = false;
  /// Files that are never replaced, even with `force`.
  std::vector<std::string> inputs;
};

/// A folder of result files that appear together or not at all.
///
/// Make it before the long work: it refuses an earlier result or an unwritable place at once, and
/// puts nothing on disk until file() is called. Without commit(), nothing is left behind.
class OutputFolder {
 public:
  /// `result_names` are all the files that the command can write. Other files in the folder are
  /// never touched. Collective.
  OutputFolder(parallel::Comm comm, const std::string& path, std::vector<std::string> result_names,
               const OutputOptions& options);
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Where to write one of the results; the same path on all ranks. Rank-local.
  std::string file(const std::string& name) const;
  /// Moves the results into place, and removes those of an earlier run. Collective.
  void commit();

 private:
  void check_replaceable() const;
  void move_into_place() const;

  parallel::Comm comm_;
  std::filesystem::path folder_;
  std::vector<std::string> result_names_;
  OutputOptions options_;
  std::filesystem::path staging_;
};

/// As OutputFolder, for one file.
class OutputFile {
 public:
  OutputFile(const parallel::Comm& comm, const std::string& path, const OutputOptions& options);

  /// Where to write it.
  std::string file() const { return folder_.file(name_); }
  void commit() { folder_.commit(); }

 private:
  std::string name_;
  OutputFolder folder_;
};

/// Writes a whole file, or throws. Rank-local.
void write_file(const std::string& path, std::string_view content);

/// Writes a file too long to hold, from `count` pieces that are made in turn. Rank-local.
void write_pieces(const std::string& path, Index count,
                  const std::function<std::string(Index)>& piece);

/// Writes every rank's text in rank order. Collective; only the root touches the file.
void write_in_rank_order(const parallel::Comm& comm, const std::string& path,
                         std::string_view mine);

}  // namespace priorgraph::io
