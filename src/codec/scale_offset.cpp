// Filter 6: each number's distance from the chunk's minimum, in as few bits as the greatest needs.
// Floats are first rounded to a number of decimals.

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "codec/codec.hpp"

namespace slab {
namespace {

struct ScaleOffsetParameters {
  static constexpr std::size_t kCount = 20;
  static constexpr std::uint32_t kDecimals = 0;
  static constexpr std::uint32_t kIntegers = 2;

  std::uint32_t method;
  std::int32_t factor;  // The decimals of a float, or the bits of an integer.
  std::uint32_t count;
  std::uint32_t is_float;
  std::uint32_t nbytes;
  std::uint32_t is_signed;
  std::uint32_t is_big_endian;
  std::uint32_t has_fill;
  std::uint64_t fill;

  static ScaleOffsetParameters of(const Filter& filter) {
    if (filter.parameters.size() != kCount) {
      fail(Cause::corrupt, "expected {} parameters, found {}", kCount, filter.parameters.size());
    }
    return load<ScaleOffsetParameters>(reinterpret_cast<const Byte*>(filter.parameters.data()));
  }
};

bool keeps_all_bits(const Filter& filter) {
  if (filter.parameters.size() != ScaleOffsetParameters::kCount) return false;
  const auto given = ScaleOffsetParameters::of(filter);
  return given.method == ScaleOffsetParameters::kIntegers &&
         given.factor == Index{8} * given.nbytes;
}

// A chunk starts with its bits per number, the size of its minimum, and the minimum.
Unpacker open_scale_offset(const Filter& filter, Bytes in) {
  constexpr std::size_t kHeaderNbytes = 21;
  const auto given = ScaleOffsetParameters::of(filter);
  const bool is_float = given.is_float != 0;
  if (!std::has_single_bit(given.nbytes) || given.nbytes > 8 || (is_float && given.nbytes < 4) ||
      given.method !=
          (is_float ? ScaleOffsetParameters::kDecimals : ScaleOffsetParameters::kIntegers)) {
    fail(Cause::corrupt, "the method {} does not apply to numbers of {} bytes", given.method,
         given.nbytes);
  }
  if (in.size() < kHeaderNbytes) fail_damaged_stream();
  const auto bits = load<std::uint32_t>(in.data());
  if (bits > 8 * given.nbytes) {
    fail(Cause::corrupt, "expected at most {} bits a number, found {}", 8 * given.nbytes, bits);
  }
  PackedField field{0, static_cast<std::uint8_t>(given.nbytes), static_cast<std::uint8_t>(bits), 0,
                    given.is_big_endian != 0};
  if (bits == 8 * given.nbytes) {  // Nothing was saved, and the numbers follow, little-endian.
    field.is_big_endian = !field.is_big_endian;
    return {in.subspan(kHeaderNbytes), given.count, given.nbytes, {field}};
  }

  Scaling scaling{};
  std::memcpy(&scaling.minimum, &in[5], std::min<std::size_t>(in[4], sizeof scaling.minimum));
  if (given.has_fill == 1) scaling.fill = given.fill;
  if (is_float) {
    scaling.divisor = given.nbytes == 4 ? std::pow(10.0F, static_cast<float>(given.factor))
                                        : std::pow(10.0, given.factor);
  }
  return {in.subspan(kHeaderNbytes), given.count, given.nbytes, {field}, scaling};
}

}  // namespace

constinit const Codec kScaleOffset{
    .name = "scale-offset",
    .encoded_bound = compressor_bound,
    .decode = [](const Filter& filter, Bytes in,
                 MutableBytes out) { return open_scale_offset(filter, in).unpack_all(out); },
    .does_nothing = keeps_all_bits,
    .open_packed = open_scale_offset};

}  // namespace slab
