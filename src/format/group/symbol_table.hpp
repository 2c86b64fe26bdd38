// Format specification IV.A.2.r, "The Symbol Table Message".
#pragma once

#include <optional>
#include <vector>

#include "format/group/link_message.hpp"
#include "format/local_heap.hpp"

namespace slab {

// A symbol table holds the links of an old-style group. It is a version 1 B-tree whose leaves point
// to nodes of entries sorted by name, with the names in a local heap. The object borrows its file,
// and only one thread may use it at a time.
class SymbolTable {
 public:
  SymbolTable(const Container& file, const Block& message);

  std::optional<Link> find(std::string_view name);
  std::vector<Link> links();
  [[nodiscard]] std::uint64_t size() const;

  // Visits each run of the file's bytes that the tree and its nodes occupy, and each that the heap
  // does.
  void for_each_run(const NodeSizes& sizes, RunVisitor in_index, RunVisitor in_heap) const;

 private:
  SymbolTable(const Container& file, Cursor message);

  [[nodiscard]] Block read_entries(Address node) const;
  void for_each_node_of_entries(FunctionRef<void(const Block& entries)> visit) const;
  std::string name_at(const Block& block, std::size_t position);
  Link link_at(const Block& entries, std::size_t i);

  const Container& file_;
  Address root_;
  LocalHeap names_;
  std::size_t entry_nbytes_;
};

}  // namespace slab
