#include "format/group/group.hpp"

#include "format/btree_v2.hpp"
#include "format/checksum.hpp"
#include "format/fractal_heap.hpp"
#include "format/group/symbol_table.hpp"

namespace slab {
namespace {

// Says where a new-style group keeps its links, if not in its header.
struct DenseLinks {
  Address heap;
  Address names;
  Address order;
};

std::optional<DenseLinks> find_dense_links(const ObjectHeader& group) {
  const Block info = group.require(MessageType::link_info);
  Cursor cursor(info);
  cursor.expect_version(0, 0);
  const unsigned flags = cursor.u8();
  if ((flags & 1U) != 0) cursor.skip(8);  // The greatest creation order.
  const Address heap = cursor.address();
  if (heap == kNoAddress) return std::nullopt;
  return DenseLinks{heap, cursor.address(), (flags & 2U) != 0 ? cursor.address() : kNoAddress};
}

// Visits a new-style group's links: at least those named `wanted`, or all of them.
void for_each_candidate(const ObjectHeader& group, std::optional<std::string_view> wanted,
                        FunctionRef<void(Link)> visit) {
  const std::optional<DenseLinks> dense = find_dense_links(group);
  if (!dense) {
    return group.for_each_named(
        MessageType::link, wanted,
        [](const Message& message) { return parse_link(message.body).name; },
        [&](const Message& message) { visit(parse_link(message.body)); });
  }

  FractalHeap heap(group.file(), dense->heap);
  const std::uint32_t hash = lookup3(as_bytes(wanted.value_or("")));
  std::vector<Block> ids;
  BtreeV2(group.file(), dense->names, BtreeV2::Type::link_names)
      .search(
          [&](Cursor record) {
            return wanted ? record.u32() <=> hash : std::strong_ordering::equal;
          },
          [&](Cursor record) {
            record.skip(sizeof hash);
            ids.push_back(record.sub_block(heap.id_nbytes(), "link ID"));
          });
  WalkBudget budget(group.file());
  for (const std::size_t i : heap.order_of(ids)) {
    const Block message = heap.object(ids[i]);
    if (!heap.is_filtered()) budget.spend(message);
    visit(parse_link(message));
  }
}

}  // namespace

std::optional<Link> find_link(const ObjectHeader& group, std::string_view name) {
  if (const auto table = group.find(MessageType::symbol_table)) {
    return SymbolTable(group.file(), *table).find(name);
  }
  std::optional<Link> found;
  for_each_candidate(group, name, [&](Link link) {
    if (link.name == name) found = std::move(link);
  });
  return found;
}

bool tracks_link_order(const ObjectHeader& object) {
  const std::optional<Block> info = object.find(MessageType::link_info);
  return info && (Cursor(*info, 1).u8() & 1U) != 0;
}

std::uint64_t count_links(const ObjectHeader& group) {
  if (const auto table = group.find(MessageType::symbol_table)) {
    return SymbolTable(group.file(), *table).size();
  }
  const std::optional<DenseLinks> dense = find_dense_links(group);
  return dense ? BtreeV2(group.file(), dense->names, BtreeV2::Type::link_names).size()
               : group.count(MessageType::link);
}

void verify_dense_links(const ObjectHeader& group) {
  const std::optional<DenseLinks> dense = find_dense_links(group);
  if (!dense) return;
  const auto ignore = [](Address /*address*/, std::uint64_t /*nbytes*/) {};
  FractalHeap(group.file(), dense->heap).for_each_run(ignore);
  BtreeV2(group.file(), dense->names, BtreeV2::Type::link_names).for_each_run(ignore);
  if (dense->order == kNoAddress) return;
  BtreeV2(group.file(), dense->order, BtreeV2::Type::link_order).for_each_run(ignore);
}

void verify_free_space_of_links(const ObjectHeader& group) {
  if (group.count(MessageType::link_info) == 0) return;
  if (const std::optional<DenseLinks> dense = find_dense_links(group)) {
    FractalHeap(group.file(), dense->heap).verify_free_space();
  }
}

std::vector<Link> read_links(const ObjectHeader& group) {
  if (const auto table = group.find(MessageType::symbol_table)) {
    return SymbolTable(group.file(), *table).links();
  }
  std::vector<Link> links;
  for_each_candidate(group, std::nullopt, [&](Link link) { links.push_back(std::move(link)); });
  return links;
}

}  // namespace slab
