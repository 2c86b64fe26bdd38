#include "write/heap_collections.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "types/conversion.hpp"
#include "write/rows.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kLeastCollectionNbytes = 4 * kKiB;

// A reader loads a whole collection for one element, and libhdf5 makes none larger than it must.
constexpr std::uint64_t kUsualCollectionNbytes = 64 * kKiB;

struct CollectionHead {
  std::array<char, 4> signature{'G', 'C', 'O', 'L'};
  std::uint32_t version = 1;  // Its upper bytes are reserved.
  std::uint64_t nbytes;
};

struct ObjectHead {
  std::uint64_t number;  // Its upper bytes are a count of references, and reserved ones.
  std::uint64_t nbytes;
};

std::uint64_t room_for(Bytes object) {
  return sizeof(ObjectHead) + round_up<std::uint64_t>(object.size(), 8);
}

}  // namespace

bool HeapCollections::can_hold(const Column& values, const Datatype& stored) {
  if (values.type->type_class != stored.type_class) return false;
  if (stored.type_class == TypeClass::variable_string) return true;
  return stored.type_class == TypeClass::variable_list && values.children[0].children.empty() &&
         stored.base->fields.empty() && !stored.base->has_variable_part() &&
         !stored.base->has_references() && !values.type->base->has_variable_part();
}

HeapCollections::HeapCollections(const Column& values, const Datatype& stored)
    : values_(values), offsets_(values.offset_span()), items_(values.data.bytes()) {
  if (stored.base != nullptr) {
    const Column& items = values.children[0];
    item_nbytes_ = stored.base->size;
    items_ = converted_.reset(saturating_multiply(items.count, item_nbytes_));
    const Conversion conversion(*items.type, *stored.base, Conversion::Purpose::store);
    if (items.count > 0) {
      conversion.apply({items.data.data(), items.type->size}, {converted_.data(), item_nbytes_},
                       items.count);
    }
  }
  std::uint64_t used = sizeof(CollectionHead);
  const auto finish_collection = [&](Index end) {
    collections_.push_back({end, std::max(used, kLeastCollectionNbytes)});
    nbytes_ += collections_.back().nbytes;
    used = sizeof(CollectionHead);
  };
  for (Index i = 0; i < values.count; ++i) {
    if (is_null(i)) continue;
    const Bytes object = object_of(i);
    if (offsets_[i + 1] - offsets_[i] > UINT32_MAX) {
      fail(Cause::limit, "element {} has more than {} items", i, UINT32_MAX);
    }
    if (stored.base == nullptr) require_no_nul(object, i);
    if (used >= kLeastCollectionNbytes && used + room_for(object) > kUsualCollectionNbytes) {
      finish_collection(i);
    }
    used += room_for(object);
  }
  finish_collection(values.count);
}

// libhdf5 stores an empty string as an object, and an empty list as none.
bool HeapCollections::is_null(Index element) const {
  if (!values_.children.empty()) return offsets_[element + 1] == offsets_[element];
  return values_.null_count > 0 &&
         (values_.validity.data()[element / 8] >> (element % 8) & 1U) == 0;
}

Bytes HeapCollections::object_of(Index element) const {
  return items_.subspan(offsets_[element] * item_nbytes_,
                        (offsets_[element + 1] - offsets_[element]) * item_nbytes_);
}

Buffer HeapCollections::lay_out(Address address,
                                FunctionRef<void(std::uint64_t, Bytes)> write) const {
  Buffer descriptors(values_.count * kVariableNbytes);
  std::ranges::fill(descriptors.bytes(), 0);
  Buffer image;
  std::uint64_t from_start = 0;
  Index i = 0;
  for (const Collection& collection : collections_) {
    std::ranges::fill(image.reset(collection.nbytes), 0);
    store(image.data(), CollectionHead{.nbytes = collection.nbytes});
    std::uint64_t used = sizeof(CollectionHead);
    for (std::uint32_t number = 0; i < collection.end; ++i) {
      if (is_null(i)) continue;
      const Bytes object = object_of(i);
      store(image.data() + used, ObjectHead{++number, object.size()});
      std::ranges::copy(object, image.data() + used + sizeof(ObjectHead));
      used += room_for(object);
      Byte* const descriptor = descriptors.data() + i * kVariableNbytes;
      store(descriptor, static_cast<std::uint32_t>(offsets_[i + 1] - offsets_[i]));
      store(descriptor + 4, address + from_start);
      store(descriptor + 12, number);
    }
    // Object 0 is the free space, whose size includes its head.
    if (const std::uint64_t left = collection.nbytes - used; left >= sizeof(ObjectHead)) {
      store(image.data() + used, ObjectHead{0, left});
    }
    write(from_start, image.bytes());
    from_start += collection.nbytes;
  }
  return descriptors;
}

}  // namespace slab
