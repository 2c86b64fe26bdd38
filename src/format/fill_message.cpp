#include "format/fill_message.hpp"

namespace slab {
namespace {

std::vector<Byte> read_value(Cursor& cursor, std::uint64_t element_nbytes) {
  const auto nbytes = static_cast<std::int32_t>(cursor.u32());
  if (nbytes <= 0) return {};
  if (std::cmp_not_equal(nbytes, element_nbytes)) {
    cursor.block().reject("expected a value of {} bytes, found {}", element_nbytes, nbytes);
  }
  const Bytes value = cursor.bytes(nbytes);
  return {value.begin(), value.end()};
}

}  // namespace

FillValue read_fill_value(const ObjectHeader& header, std::uint64_t element_nbytes) {
  constexpr unsigned kFillTimeNever = 1;
  constexpr unsigned kAllocatedEarly = 1;
  FillValue fill;
  if (const auto message = header.find(MessageType::fill_value)) {
    Cursor cursor(*message);
    bool has_value = false;
    if (cursor.expect_version(1, 3) < 3) {
      fill.is_allocated_early = cursor.u8() == kAllocatedEarly;
      fill.never_written = cursor.u8() == kFillTimeNever;
      has_value = cursor.u8() != 0;
    } else {
      const unsigned flags = cursor.u8();
      fill.is_allocated_early = (flags & 3U) == kAllocatedEarly;
      fill.never_written = (flags >> 2 & 3U) == kFillTimeNever;
      has_value = (flags & 0x20U) != 0;
    }
    if (has_value) fill.bytes = read_value(cursor, element_nbytes);
  } else if (const auto old_message = header.find(MessageType::old_fill_value)) {
    Cursor cursor(*old_message);
    fill.bytes = read_value(cursor, element_nbytes);
  }
  return fill;
}

}  // namespace slab
