#include "priorgraph/graph/placement.hpp"

#include <numeric>
#include <tuple>

namespace priorgraph::graph {
namespace {

std::vector<Index> starts_of(const parallel::Comm& comm, std::span<const Index> lists,
                             Index count) {
  std::vector<Index> starts(count + 1, 0);
  for (const Index list : lists) ++starts[list + 1];
  comm.sum_each<Index>(starts);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

std::vector<Index> split_evenly(const std::vector<Index>& starts, int ranks) {
  std::vector<Index> first_lists;
  for (int rank = 0; rank < ranks; ++rank) {
    const Index first_vertex = even_share(starts.back(), rank, ranks).begin;
    first_lists.push_back(std::ranges::lower_bound(starts, first_vertex) - starts.begin());
  }
  first_lists.push_back(std::ssize(starts) - 1);
  return first_lists;
}

}  // namespace

Placement::Placement(const parallel::Comm& comm, std::span<const Index> lists, Index list_count,
                     std::span<const compute::Key> keys)
    : list_starts_(starts_of(comm, lists, list_count)),
      first_lists_(split_evenly(list_starts_, comm.size())),
      vertices_(comm, list_starts_[lists_of(comm.rank()).end] -
                          list_starts_[lists_of(comm.rank()).begin]),
      cells_by_peer_(comm.size()),
      vertices_by_peer_(comm.size()) {
  struct Ticket {
    Index list;
    compute::Key key;
  };
  std::vector<std::vector<Ticket>> tickets(comm.size());
  for (Index cell = 0; cell < std::ssize(lists); ++cell) {
    const int owner = vertices_.owner(list_starts_[lists[cell]]);
    cells_by_peer_[owner].push_back(cell);
    tickets[owner].push_back({lists[cell], keys[cell]});
  }
  tickets = comm.exchange(std::move(tickets));

  std::vector<std::tuple<Index, compute::Key, int, Index>> order;
  for (int peer = 0; peer < comm.size(); ++peer) {
    vertices_by_peer_[peer].resize(tickets[peer].size());
    Index arrival = 0;
    for (const Ticket& ticket : tickets[peer])
      order.emplace_back(ticket.list, ticket.key, peer, arrival++);
  }
  std::ranges::sort(order);
  for (const auto& [list, key, peer, arrival] : order) {
    vertices_by_peer_[peer][arrival] = std::ssize(keys_);
    keys_.push_back(key);
  }
}

}  // namespace priorgraph::graph
