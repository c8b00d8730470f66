#include "file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {

[[noreturn]] void fail_to_write(const std::string& path) {
  throw std::runtime_error(path + ": cannot be written: " + std::strerror(errno));
}

[[noreturn]] void fail_to_read(const std::string& path) {
  throw InputError(path, std::string("cannot be read: ") + std::strerror(errno));
}

template <class Read>
Index fill(const std::string& path, Index size, Read read_from) {
  Index done = 0;
  while (done < size) {
    const Index count = read_from(done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(path);
    done += std::max<Index>(count, 0);
  }
  return done;
}

}  // namespace

File File::for_reading(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_read(path);
  return {descriptor, path};
}

File File::for_writing(const std::string& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_to_write(path);
  return {descriptor, path};
}

File File::temporary() {
  const std::filesystem::path folder = std::filesystem::temp_directory_path();
  const std::string description = "a temporary file in " + folder.string() + " (set by TMPDIR)";
  std::string name = folder / "priorgraph-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_write(description);
  unlink(name.c_str());
  return {descriptor, description};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Index File::read(std::span<char> buffer) const {
  return fill(path_, buffer.size(), [&](Index done) {
    return ::read(descriptor_, buffer.data() + done, buffer.size() - done);
  });
}

Index File::read_at(Index offset, std::span<char> buffer) const {
  return fill(path_, buffer.size(), [&](Index done) {
    return pread(descriptor_, buffer.data() + done, buffer.size() - done, offset + done);
  });
}

void File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const Index count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_to_write(path_);
    bytes.remove_prefix(std::max<Index>(count, 0));
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_to_write(path_);
}

void reserve_space(const std::string& path, Index bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) fail_to_write(path);
  const int status = fallocate(descriptor, 0, lseek(descriptor, 0, SEEK_END), bytes);
  const int error = errno;
  close(descriptor);
  errno = error;
  if (status != 0 && error != EOPNOTSUPP && error != ENOSYS) fail_to_write(path);
}

}  // namespace priorgraph::io
