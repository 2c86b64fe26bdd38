#include "codec/pipeline/lossy_filters.hpp"

#include <algorithm>
#include <cmath>

#include "codec/known_filters.hpp"
#include "codec/scale_offset.hpp"

namespace slab {
namespace {

bool packs_bits(const Filter& filter) {
  return filter.id == kNbitId || filter.id == kScaleOffsetId;
}

bool keeps_nan(const Filter& filter) {
  constexpr std::uint32_t kNanIsMissing = 1;
  if (filter.id != kSperrId) return false;
  const std::vector<std::uint32_t> given = parameters_as_given(filter);
  return given.size() == 2 && given[1] == kNanIsMissing;
}

// ZFP's transform overflows unless an integer, taken as signed, leaves its top bit spare.
template <std::signed_integral T>
bool leave_room_for_zfp(Bytes chunk, bool are_signed) {
  constexpr T kLimit = T{1} << (8 * sizeof(T) - 2);
  for (std::size_t at = 0; at < chunk.size(); at += sizeof(T)) {
    const T number = load<T>(&chunk[at]);
    if (number >= kLimit || number < (are_signed ? -kLimit : 0)) return false;
  }
  return true;
}

// The plugins take the bytes for numbers of the machine's own.
bool suits_lossy_plugin(const Filter& filter, const NumberFormat& format, Bytes chunk) {
  const Scalar scalar = scalar_of(format);
  if (scalar == Scalar::other || (format.order != ByteOrder::little && format.size > 1)) {
    return false;
  }
  if (!format.is_float()) {
    if (filter.id != kZfpId || format.size < 4) return true;
    const bool are_signed = scalar == Scalar::i32 || scalar == Scalar::i64;
    return format.size == 4 ? leave_room_for_zfp<std::int32_t>(chunk, are_signed)
                            : leave_room_for_zfp<std::int64_t>(chunk, are_signed);
  }
  const bool allows_nan = keeps_nan(filter);
  for (std::size_t at = 0; at < chunk.size(); at += format.size) {
    const double number =
        scalar == Scalar::f32 ? load<float>(&chunk[at]) : load<double>(&chunk[at]);
    if (std::isinf(number) || (std::isnan(number) && !allows_nan)) return false;
  }
  return true;
}

}  // namespace

bool may_spoil(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.filters(), [](const Filter& filter) {
    return packs_bits(filter) || is_lossy(filter);
  });
}

bool would_spoil(const Pipeline& pipeline, const NumberFormat& format, Bytes chunk) {
  if (!may_spoil(pipeline)) return false;
  // After another filter, N-bit and scale-offset may also pass on the unused end of its buffer.
  for (const Filter& later : pipeline.filters().subspan(1)) {
    if (packs_bits(later) || is_lossy(later)) return true;
  }
  const Filter& first = pipeline.filters()[0];
  if (first.id == kScaleOffsetId) {
    return !kScaleOffset.does_nothing(first) && !libhdf5_can_scale(first, chunk);
  }
  return first.id != kNbitId && !suits_lossy_plugin(first, format, chunk);
}

// That of scale-offset knows the type from its parameters, and judges the numbers itself.
bool suits_own_encoder(const Filter& filter, const NumberFormat& format, Bytes chunk) {
  return filter.id == kScaleOffsetId || suits_lossy_plugin(filter, format, chunk);
}

}  // namespace slab
