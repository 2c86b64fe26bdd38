#include "format/global_heap.hpp"

#include <algorithm>

namespace slab {

void GlobalHeap::read_collection(Address address) {
  constexpr const char* kWhat = "global heap collection";
  constexpr std::uint64_t kUsualNbytes = 4096;
  const auto prefix_nbytes = round_up<std::size_t>(8 + file_.widths().length, 8);
  collection_ = {};
  objects_.clear();

  const Block start = file_.block_up_to(address, kUsualNbytes, kWhat);
  Cursor header(start);
  header.expect_signature("GCOL");
  header.expect_version(1, 1);
  header.skip(3);
  const std::uint64_t nbytes = header.length();
  Block whole = nbytes <= start.bytes.size() ? start.part(0, nbytes, kWhat)
                                             : file_.block(address, nbytes, kWhat);

  for (Cursor cursor(whole, prefix_nbytes); cursor.remaining() >= prefix_nbytes;) {
    const std::size_t number = cursor.u16();
    if (number == 0) break;  // The free space.
    cursor.skip(6);
    const std::uint64_t size = cursor.length();
    cursor.skip(prefix_nbytes - 8 - file_.widths().length);
    if (number >= objects_.size()) objects_.resize(number + 1);
    objects_[number] = cursor.bytes(size);
    cursor.skip(std::min(round_up(size, 8) - size, cursor.remaining()));
  }
  collection_ = std::move(whole);
}

Bytes GlobalHeap::bytes(const GlobalHeapId& id) {
  if (collection_.bytes.empty() || collection_.address != id.collection) {
    read_collection(id.collection);
  }
  if (id.number >= objects_.size() || objects_[id.number].data() == nullptr) {
    collection_.reject("it has no object {}", id.number);
  }
  return objects_[id.number];
}

Block GlobalHeap::object(const GlobalHeapId& id, const char* what) {
  const Bytes found = bytes(id);
  return collection_.part(found.data() - collection_.bytes.data(), found.size(), what);
}

}  // namespace slab
