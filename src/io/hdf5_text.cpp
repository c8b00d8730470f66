// The members of hdf5::Object that read values of any type as text.
#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/core.h>

#include "hdf5_heap.hpp"
#include "priorgraph/io/text.hpp"

namespace priorgraph::io::hdf5 {
namespace {

constexpr std::size_t kLongestName = std::size_t{1} << 16;

std::vector<std::string> fixed_strings(hid_t type, Index count, const Read& read) {
  const std::size_t width = H5Tget_size(type);
  std::vector<char> bytes(count * width);
  read(type, bytes.data());
  const bool space_padded = H5Tget_strpad(type) == H5T_STR_SPACEPAD;
  std::vector<std::string> texts;
  texts.reserve(count);
  for (const char* at = bytes.data(); std::ssize(texts) < count; at += width) {
    const std::string_view text(at, strnlen(at, width));
    texts.emplace_back(space_padded ? trimmed(text) : text);
  }
  return texts;
}

template <class T>
std::vector<std::string> numbers(Index count, const Read& read) {
  std::vector<T> values(count);
  read(native_type<T>(), values.data());
  std::vector<std::string> texts;
  texts.reserve(count);
  for (const T value : values) texts.push_back(std::isnan(value) ? "" : fmt::format("{}", value));
  return texts;
}

std::vector<std::string> booleans(Index count, const Read& read) {
  std::vector<std::string> texts = numbers<Index>(count, read);
  for (std::string& text : texts) text = text == "0" ? "False" : "True";
  return texts;
}

std::vector<std::string> as_texts(const Object& owner, hid_t type, Index count, const Read& read) {
  if (count == 0) return {};
  switch (H5Tget_class(type)) {
    case H5T_STRING: {
      if (H5Tget_size(type) > kLongestName) owner.fail("declares absurdly long text");
      auto texts = H5Tis_variable_str(type) > 0 ? read_heap_strings(owner, count, read)
                                                : fixed_strings(type, count, read);
      const auto invalid = std::ranges::find_if_not(texts, is_utf8);
      if (invalid != texts.end())
        owner.fail("holds text that is not UTF-8: " + in_quotes(*invalid));
      return texts;
    }
    case H5T_INTEGER:
      return numbers<Index>(count, read);
    case H5T_FLOAT:
      return H5Tget_size(type) <= 4 ? numbers<float>(count, read) : numbers<double>(count, read);
    case H5T_ENUM:
      return H5Tget_nmembers(type) == 2 ? booleans(count, read) : numbers<Index>(count, read);
    default:
      owner.fail("holds neither text nor numbers");
  }
}

}  // namespace

std::vector<std::string> Object::attribute_texts(const std::string& attribute) const {
  if (!has_attribute(attribute)) return {};
  Index count = 0;
  const Handle handle = open_attribute(attribute, count);
  return as_texts(*this, Handle(check(H5Aget_type(handle))), count,
                  [&](hid_t type, void* buffer) { check(H5Aread(handle, type, buffer)); });
}

std::string Object::attribute_text(const std::string& attribute) const {
  const std::vector<std::string> texts = attribute_texts(attribute);
  return texts.empty() ? "" : texts[0];
}

std::vector<std::string> Object::texts(Range rows, const std::string& member) const {
  const bool single = shape().empty();
  if (rows.end > (single ? 1 : length())) fail("is shorter than the table that it belongs to");
  Handle stored = type();
  if (!member.empty()) {
    stored = Handle(
        check(H5Tget_member_type(stored, check(H5Tget_member_index(stored, member.c_str())))));
  }
  return as_texts(*this, stored, rows.size(), [&](hid_t wanted, void* buffer) {
    Handle record;
    if (!member.empty()) {
      record = Handle(check(H5Tcreate(H5T_COMPOUND, H5Tget_size(wanted))));
      check(H5Tinsert(record, member.c_str(), 0, wanted));
      wanted = record;
    }
    const Handle selection = single ? make_space({}) : select_box(id(), {rows});
    check(H5Dread(id(), wanted, make_space({rows.size()}), selection, H5P_DEFAULT, buffer));
  });
}

}  // namespace priorgraph::io::hdf5
