// Format specification IV.A.2, "Data Object Header Messages".
//
// Objects can share a message, which then lies in the header of a committed datatype or in one of
// the file's shared heaps. Each object holds only a pointer to it.
#pragma once

#include "format/object_header.hpp"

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

  Block block;
  std::vector<Index> indexes;
};

// Returns the message of `type` that `pointer`, the body of a shared message, stands for.
Block read_shared_message(const Container& file, MessageType type, const Block& pointer);

// Returns the address of the object that holds that message, or kNoAddress if a shared heap does.
Address shared_object_address(const Block& pointer);

// Returns the message with this ID in the shared heap for messages of `type`.
Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id);

}  // namespace slab
