#include "format/shared_message.hpp"

#include "format/checksum.hpp"
#include "format/fractal_heap.hpp"

namespace slab {
namespace {

constexpr std::size_t kHeapIdNbytes = 8;

// The message that an object holds itself. A pointer to a pointer could be a cycle.
Block own_message(const ObjectHeader& header, MessageType type, const Block& pointer) {
  const Message* message = header.first(type);
  if (message == nullptr || message->is_shared) {
    pointer.reject("the object at address {} does not hold the message it needs", header.address());
  }
  return message->body;
}

}  // namespace

Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id) {
  const ObjectHeader extension(file, file.superblock().extension);
  const Block message = own_message(extension, MessageType::shared_message_table, heap_id);
  Cursor cursor(message);
  cursor.expect_version(0, 0);
  const Address address = cursor.address();
  const std::size_t index_count = cursor.u8();

  const std::size_t index_nbytes = 14 + 2 * file.widths().address;
  const Block table = file.checksummed_block(
      address, 4 + index_count * index_nbytes + kChecksumNbytes, "shared message table");
  Cursor indexes(table);
  indexes.expect_signature("SMTB");
  if (type == MessageType::old_fill_value) type = MessageType::fill_value;
  for (std::size_t i = 0; i < index_count; ++i) {
    indexes.skip(2);
    const unsigned types = indexes.u16();
    indexes.skip(10 + file.widths().address);
    const Address heap = indexes.address();
    if ((types >> static_cast<unsigned>(type) & 1U) != 0) {
      return FractalHeap(file, heap).object(heap_id);
    }
  }
  table.reject("it has no heap for messages of type {}", static_cast<int>(type));
}

Address shared_object_address(const Block& pointer) {
  Cursor cursor(pointer);
  const int version = cursor.expect_version(1, 3);
  if (cursor.u8() == 1 && version == 3) return kNoAddress;
  if (version == 1) cursor.skip(6 + pointer.widths.length);
  return cursor.address();
}

Block read_shared_message(const Container& file, MessageType type, const Block& pointer) {
  const Address address = shared_object_address(pointer);
  if (address != kNoAddress) return own_message(ObjectHeader(file, address), type, pointer);
  return read_from_shared_heap(file, type, pointer.part(2, kHeapIdNbytes, pointer.what));
}

}  // namespace slab
