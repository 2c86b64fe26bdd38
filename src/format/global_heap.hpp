// The global heap holds variable-length data, the selections of region references and the mappings
// of virtual datasets. It is a set of collections, each a run of numbered objects.
#pragma once

#include <vector>

#include "format/container.hpp"

namespace slab {

struct GlobalHeapId {
  Address collection;
  std::uint32_t number;

  static GlobalHeapId read(Cursor& cursor) {
    const Address collection = cursor.address();
    return {collection, cursor.u32()};
  }

  // Address 0 is the superblock's, and stands for none.
  [[nodiscard]] bool is_null() const { return collection == 0; }
};

// It keeps the latest collection. For one thread.
class GlobalHeap {
 public:
  explicit GlobalHeap(const Container& file) : file_(file) {}

  // Valid until the next call.
  Bytes bytes(const GlobalHeapId& id);

  Block object(const GlobalHeapId& id, const char* what);

 private:
  void read_collection(Address address);

  const Container& file_;
  Block collection_;
  std::vector<Bytes> objects_;  // By number.
};

}  // namespace slab
