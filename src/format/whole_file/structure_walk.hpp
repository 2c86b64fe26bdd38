// Walks all the metadata of an object or of the file, including what no read needs.
#pragma once

#include "format/object_header.hpp"

namespace slab {

// The values are those of h5slab_structure_kind.
enum class StructureKind : std::uint8_t {
  header = 1,
  link_index,
  link_heap,
  attribute_index,
  attribute_heap,
  chunk_index,
  dataset_heap,
  superblock,
  superblock_extension,
  shared_message_table,
  shared_message_index,
  shared_message_heap,
  free_space_index,
  free_space,
};

struct Structure {
  StructureKind kind;
  Address address;
  std::uint64_t nbytes;
  std::uint64_t unused_nbytes = 0;
};

using StructureVisitor = FunctionRef<void(const Structure&)>;

// Visits the object's header, and the indexes and heaps that belong to it. Follows no links.
void for_each_structure(const ObjectHeader& object, StructureVisitor visit);
// Visits what belongs to no object: the superblock, its extension, shared messages and free space.
void for_each_structure(const Container& file, StructureVisitor visit);

}  // namespace slab
