#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "file.hpp"

struct inflate_state;

namespace priorgraph::io {

/// The longest line of any text file; enough for a gene's counts in 50 million cells.
constexpr Index kMaxLineBytes = Index{1} << 28;

/// Streams a text file, gzipped or not, in runs of whole lines, without its byte-order mark.
class LineReader {
 public:
  explicit LineReader(const std::string& path);
  ~LineReader();

  /// Replaces `lines` by about `bytes` more of the file, or by nothing at its end.
  void next(std::string& lines, Index bytes);

 private:
  /// Replaces `text` from `start` on by up to `bytes` more of the file, and returns how many.
  Index read_into(std::string& text, Index start, Index bytes);
  Index read(std::span<char> buffer);
  Index inflate(std::span<char> buffer);
  bool refill();

  File file_;
  std::string input_;
  std::string_view unread_;
  std::unique_ptr<inflate_state> gzip_;
  std::string partial_line_;
  bool at_start_ = true;
};

/// Throws InputError unless `text`, which comes from `path`, is UTF-8 text.
void require_utf8(const std::string& path, std::string_view text);

/// A whole UTF-8 file of at most kMaxTableBytes.
std::string read_text(const std::string& path);

}  // namespace priorgraph::io
