// Format specification III.A.2, "Version 2 B-trees".
#pragma once

#include <compare>
#include <vector>

#include "format/container.hpp"

namespace slab {

// A BtreeV2 searches records of a fixed size. It borrows its file and keeps the nodes on its latest
// path, so nearby searches are cheap, and only one thread may use it at a time.
class BtreeV2 {
 public:
  enum class Type : std::uint8_t {
    huge_objects = 1,
    filtered_huge_objects = 2,
    direct_huge_objects = 3,
    direct_filtered_huge_objects = 4,
    link_names = 5,
    link_order = 6,
    shared_messages = 7,
    attribute_names = 8,
    attribute_order = 9,
    chunks = 10,
    filtered_chunks = 11,
  };

  // Each gets a cursor at the start of a record. Compare orders that record against what is wanted.
  using Compare = FunctionRef<std::strong_ordering(Cursor record)>;
  using Visit = FunctionRef<void(Cursor record)>;

  BtreeV2(const Container& file, Address address, Type type);

  [[nodiscard]] std::size_t record_nbytes() const { return record_nbytes_; }

  // Returns the number of records, as the tree's header states it.
  [[nodiscard]] std::uint64_t size() const;

  // Visits, in order, the records that compare equal.
  void search(Compare compare, Visit visit);
  void for_each(Visit visit);

  // Searches for `count` keys, which ascend and match at most one record each. Both callbacks get
  // the position of a key too. On failure, `current_key` is that of one that met the fault.
  using CompareWithKey = FunctionRef<std::strong_ordering(Cursor record, std::size_t key)>;
  using VisitMatch = FunctionRef<void(Cursor record, std::size_t key)>;
  void search_many(std::size_t count, CompareWithKey compare, VisitMatch visit,
                   std::size_t& current_key);

  // Visits the bytes that the tree itself occupies.
  void for_each_run(RunVisitor visit);

 private:
  struct Child {
    Address address;
    std::uint64_t record_count;
    std::size_t depth;  // A leaf has depth 0.
  };
  struct Level {
    std::uint64_t max_records;
    std::size_t pointer_nbytes;
    Block latest{};
  };

  [[nodiscard]] BlockRange range_of(const Child& child) const;
  void check_prefix(const Block& block, const Child& child) const;
  const Block& node(const Child& child);

  // In these two, `block` holds the node.
  [[nodiscard]] Cursor record_at(const Block& block, std::uint64_t i) const;
  [[nodiscard]] Child child_of(const Block& block, const Child& parent, std::uint64_t i) const;

  void search(const Child& child, Compare compare, Visit visit, WalkBudget& budget);

  const Container& file_;
  Type type_;
  Block header_;
  std::uint64_t node_nbytes_;
  std::size_t record_nbytes_;
  std::size_t count_nbytes_;
  Child root_{};
  std::uint64_t size_;
  std::vector<Level> levels_;  // They are indexed by depth.
};

}  // namespace slab
