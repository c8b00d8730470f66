#pragma once

#include <string>
#include <vector>

#include "priorgraph/io/h5ad_writer.hpp"

namespace priorgraph::io {

/// Every rank's values in rank order on the root, and nothing on the others. Collective.
template <class T>
std::vector<T> gather_at_root(const parallel::Comm& comm, const std::vector<T>& mine) {
  const std::vector<Index> offsets = comm.offsets_of(mine.size());
  std::vector<T> all(comm.is_root() ? offsets.back() : 0);
  std::vector<std::span<const std::byte>> sends(comm.size());
  std::vector<std::span<std::byte>> receives(comm.size());
  sends[0] = std::as_bytes(std::span(mine));
  for (int rank = 0; rank < comm.size() && comm.is_root(); ++rank) {
    receives[rank] = std::as_writable_bytes(
        std::span(all).subspan(offsets[rank], offsets[rank + 1] - offsets[rank]));
  }
  comm.exchange_bytes(sends, receives);
  return all;
}

/// Adds a column that covers all cells to an h5ad file of any version. Rank-local.
void add_cell_column(const std::string& path, const CellColumn& column);

/// Adds every rank's part of `data` to an h5ad file of any version. Collective.
void add_cell_data(const parallel::Comm& comm, const std::string& path, const CellData& data);

}  // namespace priorgraph::io
