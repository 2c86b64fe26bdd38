#include "format/group/symbol_table.hpp"

#include "base/search.hpp"
#include "format/btree_v1.hpp"
#include "format/children_ahead.hpp"

namespace slab {
namespace {

constexpr const char* kSymbolNode = "symbol table node";
constexpr std::uint32_t kCachesSoftLink = 2;  // The last kind of an entry's cache.

struct EntryTotal {
  std::uint64_t count = 0;

  [[nodiscard]] std::size_t kept_nbytes() const { return count > 64 ? sizeof count : 0; }
};

void verify_cache_kinds(const Block& entries, std::size_t entry_nbytes) {
  constexpr std::size_t kFromEndNbytes = 24;
  for (std::size_t end = entry_nbytes; end <= entries.bytes.size(); end += entry_nbytes) {
    const std::uint32_t kind = Cursor(entries, end - kFromEndNbytes).u32();
    if (kind > kCachesSoftLink) entries.reject("an entry's cache is of the unknown kind {}", kind);
  }
}

// Returns the bytes that hold a node of entries, unless the file has larger ones than is the
// default.
BlockRange likely_entries_range(const Container& file, Address node, std::size_t entry_nbytes) {
  constexpr std::size_t kDefaultCapacity = 8;
  return file.range_up_to(node, 8 + kDefaultCapacity * entry_nbytes, kSymbolNode);
}

void fetch_entries_ahead(const Container& file, const BtreeV1Node& leaf, std::size_t entry_nbytes) {
  const auto range_of = [&](std::size_t i) {
    return likely_entries_range(file, leaf.child(i), entry_nbytes);
  };
  fetch_children_ahead(file, leaf.size(), range_of, kSymbolNode, Checksum::none);
}

}  // namespace

SymbolTable::SymbolTable(const Container& file, const Block& message)
    : SymbolTable(file, Cursor(message)) {}

SymbolTable::SymbolTable(const Container& file, Cursor message)
    : file_(file),
      root_(message.address()),
      names_(file, message.address()),
      entry_nbytes_(file.widths().length + file.widths().address + 24) {}

// Format specification III.B, "Group Symbol Table Nodes".
Block SymbolTable::read_entries(Address node) const {
  const Block start =
      file_.block(node, likely_entries_range(file_, node, entry_nbytes_).nbytes, kSymbolNode);
  Cursor cursor(start);
  cursor.expect_signature("SNOD");
  cursor.expect_version(1, 1);
  cursor.skip(1);
  const std::size_t nbytes = cursor.u16() * entry_nbytes_;
  if (nbytes <= cursor.remaining()) return cursor.sub_block(nbytes, kSymbolNode);
  return file_.block(node + cursor.position(), nbytes, kSymbolNode);
}

std::string SymbolTable::name_at(const Block& block, std::size_t position) {
  return names_.text_at(Cursor(block, position).length());
}

// Format specification III.C, "Symbol Table Entry".
// The specification gives the name's offset the width of an address, and libhdf5 that of a length.
Link SymbolTable::link_at(const Block& entries, std::size_t i) {
  Cursor cursor(entries, i * entry_nbytes_);
  Link link{.name = names_.text_at(cursor.length())};
  const Address address = cursor.address();
  if (cursor.u32() == kCachesSoftLink) {
    cursor.skip(4);
    link.kind = LinkKind::soft;
    link.path = names_.text_at(cursor.u32());
  } else {
    link.address = address;
  }
  return link;
}

std::optional<Link> SymbolTable::find(std::string_view name) {
  const std::size_t key_nbytes = file_.widths().length;
  BtreeV1Node node(file_, root_, BtreeV1Node::Type::group, key_nbytes, nullptr);
  std::size_t child = 0;
  for (;;) {
    // The key to the right of a child is its greatest name.
    child = count_leading(node.size(), [&](std::size_t i) {
      return name_at(node.block(), node.key_offset(i + 1)) < name;
    });
    if (child == node.size()) return std::nullopt;
    if (node.is_leaf()) break;
    node = BtreeV1Node(file_, node.child(child), BtreeV1Node::Type::group, key_nbytes, &node);
  }
  const Block entries = read_entries(node.child(child));
  const std::size_t count = entries.bytes.size() / entry_nbytes_;
  const std::size_t place = count_leading(
      count, [&](std::size_t i) { return name_at(entries, i * entry_nbytes_) < name; });
  if (place == count) return std::nullopt;
  Link link = link_at(entries, place);
  return link.name == name ? std::optional(std::move(link)) : std::nullopt;
}

void SymbolTable::for_each_run(const NodeSizes& sizes, RunVisitor in_index,
                               RunVisitor in_heap) const {
  names_.for_each_run(in_heap);
  for_each_node(file_, root_, BtreeV1Node::Type::group, file_.widths().length,
                [&](const BtreeV1Node& node) {
                  in_index(node.block().address, node.allocated_nbytes(sizes.group));
                  if (node.is_leaf()) fetch_entries_ahead(file_, node, entry_nbytes_);
                  for (std::size_t i = 0; node.is_leaf() && i < node.size(); ++i) {
                    verify_cache_kinds(read_entries(node.child(i)), entry_nbytes_);
                    in_index(node.child(i), 8 + 2 * entry_nbytes_ * sizes.group_leaf);
                  }
                });
}

void SymbolTable::for_each_node_of_entries(FunctionRef<void(const Block& entries)> visit) const {
  for_each_leaf(file_, root_, BtreeV1Node::Type::group, file_.widths().length,
                [&](const BtreeV1Node& leaf) {
                  fetch_entries_ahead(file_, leaf, entry_nbytes_);
                  for (std::size_t i = 0; i < leaf.size(); ++i) visit(read_entries(leaf.child(i)));
                });
}

std::vector<Link> SymbolTable::links() {
  std::vector<Link> links;
  WalkBudget budget(file_);
  for_each_node_of_entries([&](const Block& entries) {
    for (std::size_t i = 0; i * entry_nbytes_ < entries.bytes.size(); ++i) {
      const Link& link = links.emplace_back(link_at(entries, i));
      budget.spend(entries, entry_nbytes_ + link.name.size() + link.path.size());
    }
  });
  return links;
}

// The table records no total, so the count of a large one is worth keeping.
std::uint64_t SymbolTable::size() const {
  const auto count = [&] {
    auto total = std::make_shared<EntryTotal>();
    WalkBudget budget(file_);
    for_each_node_of_entries([&](const Block& entries) {
      budget.spend(entries);
      total->count += entries.bytes.size() / entry_nbytes_;
    });
    return total;
  };
  return file_.parsed<EntryTotal>(root_, count)->count;
}

}  // namespace slab
