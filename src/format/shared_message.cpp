#include "format/shared_message.hpp"

#include "format/checksum.hpp"

namespace slab {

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

Address SharedMessageTable::heap_for(unsigned type) const {
  for (const Index& index : indexes) {
    if ((index.types >> type & 1U) != 0) return index.heap;
  }
  block.reject("it has no heap for messages of type {}", type);
}

Address shared_object_address(const Block& pointer) {
  Cursor cursor(pointer);
  const int version = cursor.expect_version(1, 3);
  if (cursor.u8() == 1 && version == 3) return kNoAddress;
  // In version 1, libhdf5 stores a length before the address. The specification leaves it out.
  if (version == 1) cursor.skip(6 + pointer.widths.length);
  return cursor.address();
}

}  // namespace slab
