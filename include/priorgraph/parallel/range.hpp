#pragma once

#include <cstdint>

namespace priorgraph {

using Index = std::int64_t;

/// The half-open interval [begin, end).
struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool contains(Index i) const { return begin <= i && i < end; }
};

/// Its size is zero or less where they have nothing in common.
inline Range overlap(Range a, Range b) {
  return {a.begin > b.begin ? a.begin : b.begin, a.end < b.end ? a.end : b.end};
}

/// Piece `part` of `total` items cut into `parts` near-equal runs.
inline Range even_share(Index total, Index part, Index parts) {
  return {total * part / parts, total * (part + 1) / parts};
}

}  // namespace priorgraph
