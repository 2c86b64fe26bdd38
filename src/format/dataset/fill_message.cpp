#include "format/dataset/fill_message.hpp"

namespace slab {
namespace {

void read_value(Cursor& cursor, std::uint64_t element_nbytes, FillValue& fill) {
  const auto nbytes = static_cast<std::int32_t>(cursor.u32());
  fill.is_undefined = nbytes < 0;
  if (nbytes <= 0) return;
  if (std::cmp_not_equal(nbytes, element_nbytes)) {
    cursor.block().reject("expected a value of {} bytes, found {}", element_nbytes, nbytes);
  }
  const Bytes value = cursor.bytes(nbytes);
  fill.bytes.assign(value.begin(), value.end());
}

FillTime to_fill_time(unsigned stored) {
  if (stored == 0) return FillTime::always;
  return stored == 1 ? FillTime::never : FillTime::if_set;
}

}  // namespace

FillValue read_fill_value(const ObjectHeader& header, std::uint64_t element_nbytes) {
  FillValue fill;
  if (const auto message = header.find(MessageType::fill_value)) {
    Cursor cursor(*message);
    const bool has_flags = cursor.expect_version(1, 3) == 3;
    const unsigned first = cursor.u8();
    fill.allocation = static_cast<AllocationTime>(first & 3U);
    fill.time = to_fill_time(has_flags ? first >> 2 & 3U : cursor.u8());
    const bool has_value = has_flags ? (first & 0x20U) != 0 : cursor.u8() != 0;
    fill.is_undefined = has_flags ? (first & 0x10U) != 0 : !has_value;
    if (has_value) read_value(cursor, element_nbytes, fill);
  } else {
    if (const auto old_message = header.find(MessageType::old_fill_value)) {
      Cursor cursor(*old_message);
      read_value(cursor, element_nbytes, fill);
    }
    fill.is_undefined = fill.bytes.empty();
  }
  return fill;
}

}  // namespace slab
