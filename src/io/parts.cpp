#include "priorgraph/io/parts.hpp"

#include <algorithm>

#include "priorgraph/io/text.hpp"
#include "priorgraph/parallel/error.hpp"

namespace priorgraph::io {

bool Parts::has(const std::string& name) const {
  const auto below = arrays_.lower_bound(name + "/");
  return arrays_.contains(name) || (below != arrays_.end() && below->first.starts_with(name + "/"));
}

void Parts::require(bool holds, const std::string& what) const {
  if (!holds) throw InputError(path_, "is inconsistent in " + in_quotes(what));
}

const Parts::Array& Parts::find(const std::string& name, std::size_t dimensions) const {
  const auto found = arrays_.find(name);
  if (found == arrays_.end()) throw InputError(path_, "lacks the part " + in_quotes(name));
  require(found->second.shape.size() == dimensions, name);
  return found->second;
}

void Parts::put(const std::string& name, compute::SparseRows matrix) {
  put(name + "/columns", matrix.columns);
  put(name + "/offsets", std::move(matrix.offsets));
  put(name + "/indices", std::move(matrix.indices));
  put(name + "/values", std::move(matrix.values));
}

void Parts::copy(const std::string& name, compute::SparseRows& to) const {
  Parts copied(kind_, path_);
  for (const char* part : {"/columns", "/offsets", "/indices", "/values"})
    copied.put(name + part, find(name + part, part == std::string_view("/columns") ? 0 : 1));
  to = copied.take_rows(name);
}

compute::SparseRows Parts::take_rows(const std::string& name) {
  compute::SparseRows to{.columns = get<Index>(name + "/columns")};
  const auto take = [&]<class T>(const std::string& part, std::vector<T>& into) {
    values<T>(part, 1);
    into = std::move(std::get<std::vector<T>>(arrays_.at(part).values));
  };
  take(name + "/offsets", to.offsets);
  take(name + "/indices", to.indices);
  take(name + "/values", to.values);
  const auto in_range = [&](std::int32_t index) { return index >= 0 && index < to.columns; };
  require(!to.offsets.empty() && to.offsets[0] == 0 && std::ranges::is_sorted(to.offsets) &&
              to.entries() == std::ssize(to.indices) && to.entries() == std::ssize(to.values) &&
              std::ranges::all_of(to.indices, in_range),
          name);
  return to;
}

}  // namespace priorgraph::io
