#include "codec/scale_offset.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "codec/known_filters.hpp"

namespace slab {
namespace {

bool keeps_all_bits(const Filter& filter) {
  const auto given = ScaleOffsetParameters::of(filter);
  return given && given->method == ScaleOffsetParameters::kIntegers &&
         given->factor == Index{8} * given->nbytes;
}

Unpacker open_scale_offset(const Filter& filter, Bytes in) {
  const auto parameters = ScaleOffsetParameters::of(filter);
  if (!parameters) {
    fail(Cause::corrupt, "expected {} parameters, found {}", ScaleOffsetParameters::kCount,
         filter.parameters.size());
  }
  const ScaleOffsetParameters& given = *parameters;
  if (!given.method_suits_type()) {
    fail(Cause::corrupt, "the method {} does not apply to numbers of {} bytes", given.method,
         given.nbytes);
  }
  if (in.size() < kScaleOffsetHeaderNbytes) fail_damaged_stream();
  const auto bits = load<std::uint32_t>(in.data());
  if (bits > 8 * given.nbytes) {
    fail(Cause::corrupt, "expected at most {} bits a number, found {}", 8 * given.nbytes, bits);
  }
  PackedField field{0, static_cast<std::uint8_t>(given.nbytes), static_cast<std::uint8_t>(bits), 0,
                    given.is_big_endian != 0};
  if (bits == 8 * given.nbytes) {  // Nothing was saved, and the numbers follow, little-endian.
    field.is_big_endian = !field.is_big_endian;
    return {in.subspan(kScaleOffsetHeaderNbytes), given.count, given.nbytes, {field}};
  }

  Scaling scaling{};
  std::memcpy(&scaling.minimum, &in[5], std::min<std::size_t>(in[4], sizeof scaling.minimum));
  if (given.has_fill == 1) scaling.fill = given.fill;
  if (given.is_float != 0) scaling.divisor = given.scale();
  return {in.subspan(kScaleOffsetHeaderNbytes), given.count, given.nbytes, {field}, scaling};
}

}  // namespace

constinit const Codec kScaleOffset{
    .encoded_bound = compressor_bound,
    .decode = [](const Filter& filter, Bytes in,
                 MutableBytes out) { return unpack_all(open_scale_offset(filter, in), out); },
    .does_nothing = keeps_all_bits,
    .open_packed = open_scale_offset,
    .encode = encode_scale_offset};

}  // namespace slab
