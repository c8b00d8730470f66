#include "parallel_lines.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "priorgraph/parallel/error.hpp"
#include "priorgraph/parallel/threads.hpp"

namespace priorgraph::io {
namespace {

constexpr Index kRoundBytes = Index{1} << 22;
constexpr std::size_t kTaskBytes = std::size_t{1} << 17;

std::vector<std::string_view> split_at_lines(std::string_view text) {
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, std::min(text.find(line_end, kTaskBytes), text.size()) + 1));
    text.remove_prefix(parts.back().size());
  }
  return parts;
}

}  // namespace

void parse_lines(const std::string& path, Index skipped_bytes, Index skipped_lines,
                 const std::function<ParsedLines(std::string_view)>& parse,
                 const std::function<void(ParsedLines&)>& take) {
  LineReader reader(path);
  std::string text;
  std::string upcoming;
  Index line = skipped_lines;
  std::vector<ParsedLines> earlier;
  const auto take_earlier = [&] {
    for (ParsedLines& result : earlier) {
      line += result.lines;
      if (!result.problem.empty())
        throw InputError(path, fmt::format("line {}: {}", line + 1, result.problem));
      take(result);
    }
  };
  for (reader.next(text, kRoundBytes); !text.empty(); text.swap(upcoming)) {
    const Index skipped = std::min<Index>(skipped_bytes, text.size());
    skipped_bytes -= skipped;
    const auto parts = split_at_lines(std::string_view(text).substr(skipped));
    std::vector<ParsedLines> results(parts.size());
    parallel::for_each(parts.size() + 2, [&](Index task) {
      if (task == 0) return reader.next(upcoming, kRoundBytes);
      if (task == 1) return take_earlier();
      results[task - 2] = parse(parts[task - 2]);
    });
    earlier = std::move(results);
  }
  take_earlier();
}

}  // namespace priorgraph::io
