#include "ops/listing.hpp"

#include <algorithm>
#include <tuple>

#include "format/group/group.hpp"

namespace slab {
namespace {

template <class Entry>
std::vector<Entry> in_list_order(std::vector<Entry> entries, ListOrder order) {
  // The address breaks ties: some writers give every entry the same number.
  const auto key = [order](Entry* entry) {
    const auto number = order == ListOrder::by_creation ? entry->creation_order : std::nullopt;
    return std::tuple(number, number ? std::string_view() : entry->name, entry);
  };
  std::vector<Entry*> places;
  places.reserve(entries.size());
  for (Entry& entry : entries) places.push_back(&entry);
  if (std::ranges::is_sorted(places, {}, key)) return entries;
  std::ranges::sort(places, {}, key);
  std::vector<Entry> sorted;
  sorted.reserve(entries.size());
  for (Entry* entry : places) sorted.push_back(std::move(*entry));
  return sorted;
}

}  // namespace

std::vector<Link> list_links(const ObjectHeader& group, ListOrder order) {
  // A link may still have a number from a group that it was moved out of.
  return in_list_order(read_links(group), tracks_link_order(group) ? order : ListOrder::by_name);
}

std::vector<AttributeName> list_attributes(const ObjectHeader& object, ListOrder order) {
  return in_list_order(read_attribute_names(object), order);
}

}  // namespace slab
