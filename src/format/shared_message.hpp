// Format specification IV.A.2, "Data Object Header Messages".
//
// Objects can share a message, which then lies in the header of a committed datatype or in one of
// the file's shared heaps. Each object holds only a pointer to it, which read_shared_message() in
// object_header.hpp follows.
#pragma once

#include <vector>

#include "format/container.hpp"

namespace slab {

// Format specification III.I, "Shared Object Header Message Table".
// Format specification IV.A.2.p, "The Shared Message Table Message".
// This table lists the shared heaps, each with an index of its messages.
struct SharedMessageTable {
  struct Index {
    bool is_list;  // If this is false, the index is a B-tree.
    // Bit n stands for the message type n, as in libhdf5. The specification numbers the five types
    // that can be shared from 0 to 4 instead.
    unsigned types;
    std::size_t list_capacity;
    std::size_t message_count;
    Address address;
    Address heap;
  };

  SharedMessageTable(const Container& file, const Block& message);

  // Returns the address of the fractal heap for this MessageType. Fails if there is none.
  [[nodiscard]] Address heap_for(unsigned type) const;

  Block block;
  std::vector<Index> indexes;
};

// Returns the address of the object that holds the message to which `pointer` leads, or
// kNoAddress if a shared heap holds it.
Address shared_object_address(const Block& pointer);

}  // namespace slab
