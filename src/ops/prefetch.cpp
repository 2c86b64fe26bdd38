#include "ops/prefetch.hpp"

#include <algorithm>
#include <variant>

#include "base/parallel.hpp"
#include "format/dataset/attribute.hpp"
#include "format/global_heap.hpp"
#include "format/group/group.hpp"
#include "ops/listing.hpp"
#include "values/heap_values.hpp"

namespace slab {
namespace {

// The text of a string lies apart from its attribute, in the global heap.
void prefetch_attributes(const ObjectHeader& object) {
  constexpr std::size_t kMostAttributes = 64;
  std::vector<AttributeName> names = read_attribute_names(object);
  names.resize(std::min(names.size(), kMostAttributes));
  GlobalHeap heap(object.file());
  for (const AttributeName& it : names) {
    const std::optional<DatasetHeader> attribute = find_attribute(object, it.name);
    if (!attribute) continue;
    const TypeClass kind = attribute->type->type_class;
    const Bytes data = attribute->layout.compact_data.bytes;
    if ((kind != TypeClass::variable_string && kind != TypeClass::variable_list) ||
        std::cmp_less(data.size(), attribute->type->size)) {
      continue;
    }
    const auto descriptor = HeapDescriptor::at(data.data(), object.file().widths());
    if (descriptor.length > 0) heap.bytes(descriptor.id);
  }
}

// Returns the first members, if the object is a group.
std::vector<Address> prefetch_object(const Container& file, Address address, bool descends) {
  std::vector<Address> members;
  try {
    const ObjectHeader object(file, address);
    if (descends && object.kind() == ObjectKind::group) {
      for (const Link& link : list_links(object, ListOrder::by_name)) {
        if (link.kind == LinkKind::hard && members.size() < kMostPrefetchedObjects) {
          members.push_back(link.address);
        }
      }
    }
    prefetch_attributes(object);
  } catch (const Error& error) {
    if (error.is_transient()) throw;
  }
  return members;
}

// Neighbours often share a block, so each thread takes a stretch of them. If the threads took them
// by turns, most would wait for the same few blocks.
std::vector<std::vector<Address>> prefetch_round(const Container& file,
                                                 std::span<const Address> objects, bool descends) {
  std::vector<std::vector<Address>> members(objects.size());
  const int threads = threads_for_requests(objects.size(), 0);
  const auto start_of = [&](std::size_t stretch) { return stretch * objects.size() / threads; };
  for_each_task<std::monostate>(threads, threads, [&](std::size_t stretch, std::monostate) {
    for (std::size_t i = start_of(stretch); i < start_of(stretch + 1); ++i) {
      members[i] = prefetch_object(file, objects[i], descends);
    }
  });
  return members;
}

}  // namespace

// Each round takes the first objects that are still to do, and puts their members in their places.
std::set<Address> prefetch_objects(const Container& file, std::span<const Address> objects,
                                   bool descends) {
  const std::size_t round_size = descends ? kMostPrefetchedObjects / 3 : kMostPrefetchedObjects;
  std::set<Address> done;
  std::vector<Address> pending(objects.begin(), objects.end());
  while (!pending.empty() && done.size() < kMostPrefetchedObjects) {
    std::vector<Address> round;
    auto next = pending.begin();
    for (;
         next != pending.end() && round.size() < round_size && done.size() < kMostPrefetchedObjects;
         ++next) {
      if (done.insert(*next).second) round.push_back(*next);
    }
    const std::vector<std::vector<Address>> members = prefetch_round(file, round, descends);
    std::vector<Address> later;
    for (const std::vector<Address>& some : members)
      later.insert(later.end(), some.begin(), some.end());
    later.insert(later.end(), next, pending.end());
    pending = std::move(later);
  }
  return done;
}

}  // namespace slab
