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

// The plugins take the bytes for numbers of the machine's own.
bool suits_lossy_plugin(const Filter& filter, const NumberFormat& format, Bytes chunk) {
  const Scalar scalar = scalar_of(format);
  if (scalar == Scalar::other || (format.order != ByteOrder::little && format.size > 1)) {
    return false;
  }
  if (!format.is_float()) return true;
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

}  // namespace slab
