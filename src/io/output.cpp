#include "priorgraph/io/output.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>

#include <unistd.h>

#include "file.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(path, unknown));
}

/// A free name beside or inside `folder`, on its file system, where a folder can be made.
fs::path find_staging_place(const fs::path& folder) {
  fs::path parent = folder;
  while (!is_present(parent) && parent.has_relative_path()) parent = parent.parent_path();
  std::string name = parent / ".priorgraph-partial-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw InputError(folder, std::string("cannot write there: ") + std::strerror(errno));
  }
  rmdir(name.c_str());
  return name;
}

std::string file_name_of(const std::string& path) {
  const fs::path name = fs::path(path).filename();
  if (name.empty() || name == "." || name == "..") {
    throw InputError(path, "names a folder, but the output is a file");
  }
  return name;
}

std::string folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

}  // namespace

OutputFolder::OutputFolder(parallel::Comm comm, const std::string& path,
                           std::vector<std::string> result_names, const OutputOptions& options)
    : comm_(std::move(comm)), result_names_(std::move(result_names)), options_(options) {
  if (path.empty()) throw InputError("the output path is empty");
  folder_ = fs::absolute(path);
  while (folder_.has_relative_path() && (!folder_.has_filename() || folder_.filename() == ".")) {
    folder_ = folder_.parent_path();
  }
  std::string staging;
  comm_.agree([&] {
    if (!comm_.is_root()) return;
    check_replaceable();
    staging = find_staging_place(folder_);
  });
  comm_.broadcast(staging);
  staging_ = staging;
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

void OutputFolder::check_replaceable() const {
  std::error_code unknown;
  if (is_present(folder_) && !fs::is_directory(folder_, unknown)) {
    throw InputError(folder_, "exists and is not a folder");
  }
  for (const std::string& name : result_names_) {
    const fs::path result = folder_ / name;
    if (!is_present(result)) continue;
    if (!fs::is_regular_file(result, unknown)) {
      throw InputError(result, "exists and is not a regular file");
    }
    const auto is_result = [&](const auto& input) {
      return fs::equivalent(input, result, unknown);
    };
    if (std::ranges::any_of(options_.inputs, is_result)) {
      throw InputError(result, "is an input of this run; choose another output");
    }
    if (!options_.force) throw InputError(result, "already exists; pass --force to replace it");
  }
}

std::string OutputFolder::file(const std::string& name) const {
  if (std::ranges::find(result_names_, name) == result_names_.end()) {
    throw std::logic_error(name + " is not among the declared results");
  }
  std::error_code error;
  fs::create_directory(staging_, error);
  if (error)
    throw std::runtime_error(folder_.string() + ": cannot write there: " + error.message());
  return staging_ / name;
}

void OutputFolder::move_into_place() const {
  // Another run may have finished here in the meantime.
  check_replaceable();
  fs::create_directory(staging_);
  if (!is_present(folder_)) {
    fs::create_directories(folder_.parent_path());
    fs::rename(staging_, folder_);
    return;
  }
  for (const std::string& name : result_names_) {
    if (is_present(staging_ / name)) {
      fs::rename(staging_ / name, folder_ / name);
    } else {
      fs::remove(folder_ / name);
    }
  }
  fs::remove_all(staging_);
}

void OutputFolder::commit() {
  comm_.barrier();
  comm_.agree([&] {
    if (comm_.is_root()) move_into_place();
  });
}

OutputFile::OutputFile(const parallel::Comm& comm, const std::string& path,
                       const OutputOptions& options)
    : name_(file_name_of(path)), folder_(comm, folder_of(path), {name_}, options) {}

void write_file(const std::string& path, std::string_view content) {
  File file = File::for_writing(path);
  file.append(content);
  file.close();
}

void write_pieces(const std::string& path, Index count,
                  const std::function<std::string(Index)>& piece) {
  File file = File::for_writing(path);
  for (Index i = 0; i < count; ++i) file.append(piece(i));
  file.close();
}

void write_in_rank_order(const parallel::Comm& comm, const std::string& path,
                         std::string_view mine) {
  std::optional<File> file;
  comm.agree([&] {
    if (comm.is_root()) file.emplace(File::for_writing(path)).append(mine);
  });
  // One rank at a time, so that the root never holds more than one share.
  for (int turn = 1; turn < comm.size(); ++turn) {
    std::vector<std::vector<char>> outgoing(comm.size());
    if (comm.rank() == turn) outgoing[0].assign(mine.begin(), mine.end());
    const std::vector<char> text = std::move(comm.exchange(std::move(outgoing))[turn]);
    comm.agree([&] {
      if (file) file->append({text.data(), text.size()});
    });
  }
  comm.agree([&] {
    if (file) file->close();
  });
}

}  // namespace priorgraph::io
