#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "priorgraph/compute/matrix.hpp"
#include "priorgraph/compute/random.hpp"
#include "priorgraph/parallel/partition.hpp"

namespace priorgraph::graph {

/// Where each cell lives as a vertex of the graphs.
///
/// Vertices are numbered by list and then by key, so their numbers depend on neither the order of
/// the cells nor the number of ranks. Each rank owns a run of whole lists.
class Placement {
 public:
  /// One list and key for each of this rank's cells. Collective.
  Placement(const parallel::Comm& comm, std::span<const Index> lists, Index list_count,
            std::span<const compute::Key> keys);

  const parallel::Partition& vertices() const { return vertices_; }
  /// The first vertex of each list, then the vertex count.
  const std::vector<Index>& list_starts() const { return list_starts_; }
  Range lists_of(int rank) const { return {first_lists_[rank], first_lists_[rank + 1]}; }
  /// The keys of this rank's vertices.
  const std::vector<compute::Key>& keys() const { return keys_; }

  /// Moves a row per cell to the cell's vertex. Collective.
  template <class T>
  compute::Dense<T> to_vertices(const compute::Dense<T>& by_cell) const {
    return send(by_cell, cells_by_peer_, vertices_by_peer_);
  }
  /// The way back. Collective.
  template <class T>
  compute::Dense<T> to_cells(const compute::Dense<T>& by_vertex) const {
    return send(by_vertex, vertices_by_peer_, cells_by_peer_);
  }

 private:
  using RowsByPeer = std::vector<std::vector<Index>>;

  template <class T>
  compute::Dense<T> send(const compute::Dense<T>& rows, const RowsByPeer& from,
                         const RowsByPeer& to) const {
    const parallel::Comm& comm = vertices_.comm();
    Index arriving = 0;
    std::vector<std::vector<T>> outgoing(comm.size());
    for (int peer = 0; peer < comm.size(); ++peer) {
      arriving += to[peer].size();
      if (peer == comm.rank()) continue;
      outgoing[peer].reserve(from[peer].size() * rows.columns);
      for (const Index i : from[peer]) {
        outgoing[peer].insert(outgoing[peer].end(), rows.row(i).begin(), rows.row(i).end());
      }
    }
    const auto incoming = comm.exchange(std::move(outgoing));
    compute::Dense<T> moved(arriving, rows.columns);
    for (int peer = 0; peer < comm.size(); ++peer) {
      for (std::size_t i = 0; i < to[peer].size(); ++i) {
        const T* source = peer == comm.rank() ? rows.row(from[peer][i]).data()
                                              : incoming[peer].data() + i * rows.columns;
        std::copy_n(source, rows.columns, moved.row(to[peer][i]).begin());
      }
    }
    return moved;
  }

  std::vector<Index> list_starts_;
  std::vector<Index> first_lists_;
  parallel::Partition vertices_;
  RowsByPeer cells_by_peer_;
  RowsByPeer vertices_by_peer_;
  std::vector<compute::Key> keys_;
};

}  // namespace priorgraph::graph
