#include "support/number_cases.hpp"

#include <algorithm>
#include <cmath>

#include "format/dataset/datatype_message.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

Id custom_float(std::size_t size, std::size_t exponent_bits, std::size_t mantissa_bits) {
  Id type(H5Tcopy(H5T_IEEE_F64LE));
  ok(H5Tset_size(type, 16));
  ok(H5Tset_precision(type, 128));
  ok(H5Tset_fields(type, exponent_bits + mantissa_bits, mantissa_bits, exponent_bits, 0,
                   mantissa_bits));
  ok(H5Tset_precision(type, 1 + exponent_bits + mantissa_bits));
  ok(H5Tset_size(type, size));
  ok(H5Tset_ebias(type, (std::size_t{1} << (exponent_bits - 1)) - 1));
  return type;
}

Id custom_integer(hid_t like, std::size_t size, std::size_t precision, std::size_t offset) {
  Id type(H5Tcopy(like));
  ok(H5Tset_size(type, size));
  ok(H5Tset_precision(type, precision));
  ok(H5Tset_offset(type, offset));
  return type;
}

}  // namespace

slab::TypePtr our_type(hid_t type) {
  std::size_t nbytes = 0;
  ok(H5Tencode(type, nullptr, &nbytes));
  ByteVector encoded(nbytes);
  ok(H5Tencode(type, encoded.data(), &nbytes));
  return slab::parse_datatype({nullptr, slab::Bytes(encoded).subspan(2), 0, "encoded type", {}},
                              64);
}

std::vector<Id> all_number_types() {
  std::vector<Id> types;
  for (const NumberType& type : number_types()) types.emplace_back(H5Tcopy(type.little));
  types.push_back(custom_float(2, 5, 10));
  types.push_back(custom_float(2, 8, 7));
  types.push_back(custom_float(16, 15, 112));
  types.push_back(custom_float(3, 6, 13));
  types.push_back(custom_integer(H5T_STD_I32LE, 3, 24, 0));
  types.push_back(custom_integer(H5T_STD_I32LE, 4, 17, 5));
  types.push_back(custom_integer(H5T_STD_U16LE, 2, 12, 1));
  types.push_back(custom_integer(H5T_STD_I16LE, 2, 12, 0));
  types.push_back(custom_integer(H5T_STD_I64LE, 16, 128, 0));
  for (std::size_t i = 0, count = types.size(); i < count; ++i) {
    ok(H5Tset_order(types.emplace_back(H5Tcopy(types[i])), H5T_ORDER_BE));
  }
  types.emplace_back(H5Tcopy(H5T_NATIVE_LDOUBLE));
  return types;
}

ByteVector awkward_numbers(Random& random, hid_t type) {
  std::vector<long double> values{0.0L, -0.0L, INFINITY, -INFINITY};
  for (const int exponent :
       {-1075, -1074, -1023, -151, -150, -149, -148, -146, -134, -127, -126, -25,
        -24,   -22,   -15,   -14,  -1,   0,    7,    8,    11,   15,   16,   24,
        25,    31,    32,    53,   54,   63,   64,   127,  128,  1023}) {
    for (const int digit : {1, 2, 8, 9, 11, 12, 14, 15, 24, 25, 26, 53, 54, 63}) {
      for (const long double nudge : {-1.0L, 0.0L, 1.0L, 3.0L}) {
        values.push_back(
            std::ldexp((random.one_in(3) ? -1 : 1) * (1 + std::ldexp(nudge, -digit)), exponent));
      }
    }
  }
  const std::size_t size = H5Tget_size(type);
  const std::size_t count = values.size();
  ok(H5Tconvert(H5T_NATIVE_LDOUBLE, type, count, values.data(), nullptr, H5P_DEFAULT));
  ByteVector bytes(count * size);
  std::memcpy(bytes.data(), values.data(), bytes.size());
  if (H5Tequal(type, H5T_NATIVE_LDOUBLE) > 0) {
    return bytes;  // Most of its bit patterns are invalid.
  }
  const ByteVector more = random.bytes(2000 * size);
  bytes.insert(bytes.end(), more.begin(), more.end());
  return bytes;
}

}  // namespace test
