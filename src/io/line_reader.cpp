#include "line_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>
#include <isa-l/igzip_lib.h>

#include "priorgraph/io/table.hpp"
#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {
namespace {
constexpr Index kInputBytes = Index{1} << 16;
}

LineReader::LineReader(const std::string& path)
    : file_(File::for_reading(path)), input_(kInputBytes, '\0') {
  refill();
  if (!unread_.starts_with("\x1f\x8b")) return;
  gzip_ = std::make_unique<inflate_state>();
  isal_inflate_init(gzip_.get());
  gzip_->crc_flag = ISAL_GZIP;
}

LineReader::~LineReader() = default;

bool LineReader::refill() {
  if (unread_.empty()) unread_ = std::string_view(input_).substr(0, file_.read(input_));
  return !unread_.empty();
}

Index LineReader::inflate(std::span<char> buffer) {
  inflate_state& state = *gzip_;
  state.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
  state.avail_out = buffer.size();
  while (state.avail_out > 0) {
    const bool has_input = refill();
    if (state.block_state == ISAL_BLOCK_FINISH) {
      if (!has_input) break;
      // bgzip and `cat` put several members in one file.
      std::uint8_t* const next_out = state.next_out;
      const std::uint32_t room = state.avail_out;
      isal_inflate_reset(&state);
      state.crc_flag = ISAL_GZIP;
      state.next_out = next_out;
      state.avail_out = room;
    }
    const std::uint32_t room = state.avail_out;
    state.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(unread_.data()));
    state.avail_in = unread_.size();
    const int status = isal_inflate(&state);
    const bool stuck = state.avail_in == unread_.size() && state.avail_out == room &&
                       state.block_state != ISAL_BLOCK_FINISH;
    if (status < 0 || stuck) {
      throw InputError(file_.path(), "the gzip data is truncated or damaged");
    }
    unread_.remove_prefix(unread_.size() - state.avail_in);
  }
  return std::ssize(buffer) - state.avail_out;
}

Index LineReader::read(std::span<char> buffer) {
  if (gzip_) return inflate(buffer);
  const Index held = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(held);
  return held + file_.read(buffer.subspan(held));
}

Index LineReader::read_into(std::string& text, Index start, Index bytes) {
  // The room doubles as it is needed, so a small file costs little. Old content serves as room,
  // which saves clearing it again.
  constexpr Index kFirstRoom = 4096;
  Index end = start;
  do {
    text.resize(std::min(start + bytes, std::max({std::ssize(text), 2 * end, kFirstRoom})));
    end += read(std::span(text).subspan(end));
  } while (end == std::ssize(text) && end < start + bytes);
  text.resize(end);
  return end - start;
}

void LineReader::next(std::string& lines, Index bytes) {
  Index filled = partial_line_.size();
  lines.replace(0, filled, partial_line_);
  partial_line_.clear();
  while (read_into(lines, filled, bytes) == bytes) {
    const std::string_view fresh = std::string_view(lines).substr(filled);
    std::size_t last = fresh.rfind('\n');
    if (last == std::string::npos) last = fresh.substr(0, bytes - 1).rfind('\r');
    if (last != std::string::npos) {
      partial_line_ = fresh.substr(last + 1);
      lines.resize(filled + last + 1);
      break;
    }
    filled += bytes;
    if (filled > kMaxLineBytes) {
      throw InputError(file_.path(), fmt::format("has a line longer than the limit of {} MB",
                                                 kMaxLineBytes >> 20));
    }
  }
  if (std::exchange(at_start_, false) && lines.starts_with("\xEF\xBB\xBF")) lines.erase(0, 3);
}

void require_utf8(const std::string& path, std::string_view text) {
  if (text.find('\0') == std::string::npos && is_utf8(text)) return;
  throw InputError(path, "is not UTF-8 text; from a spreadsheet, save it as 'CSV UTF-8'");
}

std::string read_text(const std::string& path) {
  LineReader reader(path);
  std::string text;
  std::string lines;
  for (reader.next(lines, kInputBytes); !lines.empty(); reader.next(lines, kInputBytes)) {
    require_utf8(path, lines);
    if (std::ssize(text) + std::ssize(lines) > kMaxTableBytes) {
      throw InputError(path,
                       fmt::format("is past the limit of {} MB for a table", kMaxTableBytes >> 20));
    }
    text += lines;
  }
  return text;
}

}  // namespace priorgraph::io
