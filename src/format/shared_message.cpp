#include "format/shared_message.hpp"

#include "format/checksum.hpp"
#include "format/fractal_heap.hpp"

namespace slab {
namespace {

constexpr std::size_t kHeapIdNbytes = 8;

// Returns the message that an object holds itself. A pointer to a pointer could be a cycle.
Block own_message(const ObjectHeader& header, MessageType type, const Block& pointer) {
  const Message* message = header.first(type);
  if (message == nullptr || message->is_shared) {
    pointer.reject("the object at address {} does not hold the message it needs", header.address());
  }
  return message->body;
}

}  // namespace

SharedMessageTable::SharedMessageTable(const Container& file, const Block& message) {
  Cursor cursor(message);
  cursor.expect_version(0, 0);
  const Address address = cursor.address();
  const std::size_t count = cursor.u8();
  block = file.checksummed_block(address,
                                 4 + count * (14 + 2 * file.widths().address) + kChecksumNbytes,
                                 "shared message table");
  Cursor entries(block);
  entries.expect_signature("SMTB");
  while (indexes.size() < count) {
    Index& index = indexes.emplace_back();
    entries.skip(1);
    index.is_list = entries.u8() == 0;
    index.types = entries.u16();
    entries.skip(4);  // The least size that is shared.
    index.list_capacity = entries.u16();
    entries.skip(2);  // When a tree turns back into a list.
    index.message_count = entries.u16();
    index.address = entries.address();
    index.heap = entries.address();
  }
}

Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id) {
  const ObjectHeader extension(file, file.superblock().extension);
  const SharedMessageTable table(
      file, own_message(extension, MessageType::shared_message_table, heap_id));
  if (type == MessageType::old_fill_value) type = MessageType::fill_value;
  for (const SharedMessageTable::Index& index : table.indexes) {
    if ((index.types >> static_cast<unsigned>(type) & 1U) != 0) {
      return FractalHeap(file, index.heap).object(heap_id);
    }
  }
  table.block.reject("it has no heap for messages of type {}", static_cast<int>(type));
}

Address shared_object_address(const Block& pointer) {
  Cursor cursor(pointer);
  const int version = cursor.expect_version(1, 3);
  if (cursor.u8() == 1 && version == 3) return kNoAddress;
  // In version 1, libhdf5 stores a length before the address. The specification leaves it out.
  if (version == 1) cursor.skip(6 + pointer.widths.length);
  return cursor.address();
}

Block read_shared_message(const Container& file, MessageType type, const Block& pointer) {
  const Address address = shared_object_address(pointer);
  if (address != kNoAddress) return own_message(ObjectHeader(file, address), type, pointer);
  return read_from_shared_heap(file, type, pointer.part(2, kHeapIdNbytes, pointer.what));
}

}  // namespace slab
