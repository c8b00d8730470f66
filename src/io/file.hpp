#pragma once

#include <span>
#include <string>
#include <string_view>

#include "priorgraph/parallel/range.hpp"

namespace priorgraph::io {

/// Owns an open file. Every failure is an exception that names it.
class File {
 public:
  static File for_reading(const std::string& path);
  /// Empties a file that exists.
  static File for_writing(const std::string& path);
  /// A nameless file in TMPDIR, for reading and writing, that vanishes when it is closed.
  static File temporary();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  /// Fills `buffer`, unless the file ends first, and returns the number of bytes read.
  Index read(std::span<char> buffer) const;
  /// As read, from a position. May be called from any thread.
  Index read_at(Index offset, std::span<char> buffer) const;
  void append(std::string_view bytes) const;
  /// Network file systems may report a full disk only here.
  void close();

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::string path_;
};

/// Claims disk space for `bytes` more of an existing file, where the file system can. HDF5 does not
/// recover from a full disk, so this must fail in its stead. It trims what it does not use.
void reserve_space(const std::string& path, Index bytes);

}  // namespace priorgraph::io
