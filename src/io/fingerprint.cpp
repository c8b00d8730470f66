#include "priorgraph/io/fingerprint.hpp"

#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <xxhash.h>

#include "file.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> files_of(const std::string& input) {
  std::error_code absent;
  const fs::path path = fs::exists(input, absent) ? input : input.substr(0, input.rfind(':'));
  if (!fs::exists(path, absent)) return {};
  if (!fs::is_directory(path)) return {path};
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.is_regular_file(absent)) files.insert(entry.path());
  }
  return files;
}

XXH64_hash_t with_content(XXH64_hash_t hash, const fs::path& path) {
  if (!fs::is_regular_file(path)) {
    throw InputError(path, "is not a regular file, so a resumed run could not check it");
  }
  const File file = File::for_reading(path);
  std::vector<char> piece(std::size_t{1} << 20);
  for (Index size = std::ssize(piece); size == std::ssize(piece);) {
    size = file.read(piece);
    hash = XXH3_64bits_withSeed(piece.data(), size, hash);
  }
  return hash;
}

XXH64_hash_t with_time(XXH64_hash_t hash, const fs::path& path) {
  const fs::file_time_type time = fs::last_write_time(path);
  return XXH3_64bits_withSeed(&time, sizeof time, hash);
}

std::string digest(const parallel::Comm& comm, const std::string& settings,
                   std::span<const std::string> inputs,
                   XXH64_hash_t (*with_file)(XXH64_hash_t, const fs::path&)) {
  std::string digits;
  comm.agree([&] {
    if (!comm.is_root()) return;
    XXH64_hash_t hash = XXH3_64bits(settings.data(), settings.size());
    for (const std::string& input : inputs) {
      for (const fs::path& path : files_of(input)) hash = with_file(hash, path);
    }
    digits = fmt::format("{:016x}", hash);
  });
  comm.broadcast(digits);
  return digits;
}

}  // namespace

std::string fingerprint(const parallel::Comm& comm, const std::string& settings,
                        std::span<const std::string> inputs) {
  return digest(comm, settings, inputs, with_content);
}

std::string modification_stamp(const parallel::Comm& comm, std::span<const std::string> inputs) {
  return digest(comm, "", inputs, with_time);
}

}  // namespace priorgraph::io
