#include "format/dataset/reference.hpp"

#include <algorithm>

#include "format/global_heap.hpp"

namespace slab {
namespace {

constexpr const char* kReference = "reference";

// These are the kinds of general reference, which libhdf5 writes from version 1.12 on.
constexpr int kToObject = 2;
constexpr int kToRegion = 3;
constexpr int kToAttribute = 4;

Reference parse_general(Cursor& cursor, int kind, bool is_external) {
  Reference reference;
  reference.object = cursor.number(cursor.u8());
  if (is_external) reference.file = cursor.padded_text(cursor.u16());
  if (kind == kToRegion) {
    cursor.skip(8);  // The selection's size and rank.
    reference.region.emplace(cursor);
  }
  if (kind == kToAttribute) reference.attribute = cursor.padded_text(cursor.u16());
  return reference;
}

std::optional<Reference> read_general(const Container& file, Cursor& element) {
  const int kind = element.u8();
  const bool is_external = (element.u8() & 1U) != 0;
  if (kind == 0) return std::nullopt;
  if (kind < kToObject || kind > kToAttribute) {
    fail(Cause::corrupt, "expected a reference of kind 2 to 4, found {}", kind);
  }
  if (kind == kToObject && !is_external) return parse_general(element, kind, is_external);
  element.skip(4);  // The size of the rest, which is in the heap.
  const Block rest = GlobalHeap(file).object(GlobalHeapId::read(element), kReference);
  Cursor cursor(rest);
  return parse_general(cursor, kind, is_external);
}

}  // namespace

std::optional<Reference> read_reference(const Container& file, ReferenceKind kind, Bytes element) {
  const Block block{nullptr, element, 0, kReference, file.widths()};
  Cursor cursor(block);
  if (kind == ReferenceKind::general) return read_general(file, cursor);
  if (kind == ReferenceKind::object) {
    const Address address = cursor.address();
    return address == 0 || address == kNoAddress ? std::nullopt : std::optional(Reference{address});
  }
  const GlobalHeapId id = GlobalHeapId::read(cursor);
  if (id.is_null()) return std::nullopt;
  const Block stored = GlobalHeap(file).object(id, kReference);
  Cursor rest(stored);
  Reference reference{rest.address()};
  reference.region.emplace(rest);
  return reference;
}

}  // namespace slab
