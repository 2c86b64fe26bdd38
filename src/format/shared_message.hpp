// Messages that several objects share: committed datatypes, and those in the file's shared heaps.
#pragma once

#include "format/object_header.hpp"

namespace slab {

// Messages that many objects have in common are kept once, in heaps that this table lists.
struct SharedMessageTable {
  struct Index {
    bool is_list;    // Otherwise a B-tree.
    unsigned types;  // A bit for each message type.
    std::size_t list_capacity;
    std::size_t message_count;
    Address address;
    Address heap;
  };

  SharedMessageTable(const Container& file, const Block& message);

  Block block;
  std::vector<Index> indexes;
};

// The message of `type` that `pointer`, the body of a shared message, stands for.
Block read_shared_message(const Container& file, MessageType type, const Block& pointer);

// The object that holds that message, or none if a shared heap does.
Address shared_object_address(const Block& pointer);

// The message with this ID in the shared heap for messages of `type`.
Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id);

}  // namespace slab
