#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>

#include "support/number_cases.hpp"
#include "types/conversion.hpp"

namespace test {
namespace {

ByteVector convert_by_libhdf5(ByteVector bytes, hid_t from, hid_t to) {
  const std::size_t count = bytes.size() / H5Tget_size(from);
  bytes.resize(count * 16);
  ok(H5Tconvert(from, to, count, bytes.data(), nullptr, H5P_DEFAULT));
  bytes.resize(count * H5Tget_size(to));
  return bytes;
}

ByteVector convert_by_us(const ByteVector& bytes, const slab::Datatype& from,
                         const slab::Datatype& to) {
  const slab::Index count = std::ssize(bytes) / from.size;
  ByteVector result(count * to.size);
  slab::Conversion(from, to).apply({bytes.data(), from.size}, {result.data(), to.size}, count);
  return result;
}

// Where libhdf5 disagrees with itself, it is no reference.
bool is_disputed(long double value, const slab::NumberFormat& from, const slab::NumberFormat& to) {
  if (!from.is_float() || to.is_float()) return false;
  const bool is_signed = to.kind == slab::NumberFormat::Kind::signed_integer;
  return !(std::abs(value) < std::ldexp(1.0L, to.precision - (is_signed ? 1 : 0)) - 1) ||
         (std::signbit(value) && (!is_signed || value > -1));
}

// Only later versions of libhdf5 have the processor convert float16, and we follow them.
bool depends_on_version(const slab::NumberFormat& from, const slab::NumberFormat& to) {
#ifdef H5_HAVE__FLOAT16
  constexpr bool kPeerHasFloat16 = true;
#else
  constexpr bool kPeerHasFloat16 = false;
#endif
  return !kPeerHasFloat16 && (from == slab::kFloat16 || to == slab::kFloat16) &&
         from.order == slab::ByteOrder::little;
}

// libhdf5 overruns its buffers with integers of more than 64 bits, and before version 2, with
// integers of more bits than the float's range.
bool overruns_libhdf5(const slab::NumberFormat& from, const slab::NumberFormat& to) {
  if (from.is_float() == to.is_float()) return false;
  const slab::NumberFormat& integer = from.is_float() ? to : from;
  return integer.precision > 64 ||
         (H5_VERS_MAJOR < 2 && from.is_float() && 1 << (from.exponent_bits - 1) < to.precision);
}

void compare_pair(const ByteVector& input, hid_t from_id, hid_t to_id) {
  const slab::TypePtr from = our_type(from_id);
  const slab::TypePtr to = our_type(to_id);
  if (overruns_libhdf5(from->number, to->number)) return;
  const ByteVector found = convert_by_us(input, *from, *to);
  const ByteVector expected = convert_by_libhdf5(input, from_id, to_id);
  const ByteVector values = convert_by_us(input, *from, *our_type(H5T_NATIVE_LDOUBLE));
  const std::size_t compared = to->number == slab::NumberFormat::extended() ? 10 : to->size;
  const bool by_version = depends_on_version(from->number, to->number);
  if (by_version && to->number == slab::kFloat16) return;
  for (std::size_t i = 0; i < found.size() / to->size; ++i) {
    const std::span mine(&found[i * to->size], compared);
    const std::span theirs(&expected[i * to->size], compared);
    if (std::memcmp(mine.data(), theirs.data(), compared) == 0) continue;
    const auto value = slab::load<long double>(&values[i * sizeof(long double)]);
    if (is_disputed(value, from->number, to->number) || (by_version && std::isnan(value))) continue;
    // After one subnormal, libhdf5 rounds the rest of a buffer differently. Alone, a value is safe.
    const auto* const first = &input[i * from->size];
    const ByteVector alone = convert_by_libhdf5({first, first + from->size}, from_id, to_id);
    if (std::memcmp(mine.data(), alone.data(), compared) == 0) continue;
    FAIL_CHECK(fmt::format("{} to {}: {:02x} ({}) gave {:02x}, expected {:02x}", to_text(*from),
                           to_text(*to),
                           fmt::join(std::span(&input[i * from->size], from->size), " "), value,
                           fmt::join(mine, " "), fmt::join(theirs, " ")));
    return;
  }
  SUCCEED();
}

template <class To>
void check_saturation(hid_t from, hid_t to) {
  using Limits = std::numeric_limits<To>;
  const auto beyond = std::ldexp(1.0, Limits::digits);
  const std::vector<double> values{NAN, INFINITY, -INFINITY, 1e30, -1e30, beyond, -0.9, 2.9};
  const std::vector<To> expected{
      0, Limits::max(), Limits::min(), Limits::max(), Limits::min(), Limits::max(), 0, 2};
  ByteVector bytes(values.size() * sizeof(double));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  bytes = convert_by_us(convert_by_libhdf5(bytes, H5T_NATIVE_DOUBLE, from), *our_type(from),
                        *our_type(to));
  std::vector<To> found(values.size());
  std::memcpy(found.data(), bytes.data(), bytes.size());
  CHECK(found == expected);
}

}  // namespace

TEST_CASE("numbers convert to the bits that H5Tconvert gives") {
  const std::vector<Id> types = all_number_types();
  for_each_seed(1, [&](Random& random) {
    for (const Id& from : types) {
      const ByteVector input = awkward_numbers(random, from);
      for (const Id& to : types) compare_pair(input, from, to);
    }
  });
}

TEST_CASE("floats saturate into integers, and NaN becomes 0") {
  for (const hid_t from :
       {H5T_IEEE_F32LE, H5T_IEEE_F32BE, H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_NATIVE_LDOUBLE}) {
    check_saturation<std::int8_t>(from, H5T_NATIVE_INT8);
    check_saturation<std::uint16_t>(from, H5T_NATIVE_UINT16);
    check_saturation<std::int32_t>(from, H5T_NATIVE_INT32);
    check_saturation<std::uint32_t>(from, H5T_NATIVE_UINT32);
    check_saturation<std::int64_t>(from, H5T_NATIVE_INT64);
    check_saturation<std::uint64_t>(from, H5T_NATIVE_UINT64);
  }
}

}  // namespace test
