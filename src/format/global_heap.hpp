// Format specification III.E, "Global Heap".
//
// The global heap holds variable-length data, the selections of region references and the mappings
// of virtual datasets. It is a set of collections, each a run of numbered objects. libhdf5 pads the
// header of a collection and of an object to a multiple of 8 bytes, which the specification does
// not say.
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

// A GlobalHeap borrows its file and keeps the latest collection, so only one thread may use it at a
// time.
class GlobalHeap {
 public:
  explicit GlobalHeap(const Container& file) : file_(file) {}

  // Returns the object's bytes, which are valid until the next call.
  Bytes bytes(const GlobalHeapId& id);

  // Returns the object as a block that keeps its bytes alive. `what` names it in errors.
  Block object(const GlobalHeapId& id, const char* what);

 private:
  void read_collection(Address address);

  const Container& file_;
  Block collection_;
  std::vector<Bytes> objects_;  // An object's number is its index here.
};

}  // namespace slab
