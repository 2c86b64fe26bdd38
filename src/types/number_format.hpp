#pragma once

#include <array>
#include <cstdint>

namespace slab {

enum class ByteOrder : std::uint8_t { little, big, vax };

// A NumberFormat says how a number is laid out in its bytes. Bit positions count from the least
// significant.
struct NumberFormat {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, bitfield, floating };

  Kind kind = Kind::unsigned_integer;
  ByteOrder order = ByteOrder::little;
  std::uint16_t size = 0;  // The size counts bytes, and the other members bits.
  std::uint16_t bit_offset = 0;
  std::uint16_t precision = 0;

  // Only floats use the rest.
  bool implied_one = false;  // The mantissa's leading 1 is not stored.
  std::uint8_t sign_bit = 0;
  std::uint8_t exponent_offset = 0;
  std::uint8_t exponent_bits = 0;
  std::uint8_t mantissa_offset = 0;
  std::uint8_t mantissa_bits = 0;
  std::uint32_t exponent_bias = 0;

  static constexpr NumberFormat integer(Kind kind, int size) {
    return {.kind = kind,
            .size = static_cast<std::uint16_t>(size),
            .precision = static_cast<std::uint16_t>(8 * size)};
  }

  static constexpr NumberFormat ieee(int size, int exponent_bits) {
    NumberFormat format = integer(Kind::floating, size);
    format.implied_one = true;
    format.sign_bit = static_cast<std::uint8_t>(8 * size - 1);
    format.exponent_bits = static_cast<std::uint8_t>(exponent_bits);
    format.mantissa_bits = static_cast<std::uint8_t>(8 * size - 1 - exponent_bits);
    format.exponent_offset = format.mantissa_bits;
    format.exponent_bias = (1U << (exponent_bits - 1)) - 1;
    return format;
  }

  // Returns the x87's 80 bits, padded to 16 bytes.
  static constexpr NumberFormat extended() {
    NumberFormat format = ieee(10, 15);
    format.size = 16;
    format.implied_one = false;
    return format;
  }

  [[nodiscard]] constexpr bool is_float() const { return kind == Kind::floating; }

  [[nodiscard]] constexpr NumberFormat little_endian() const {
    NumberFormat format = *this;
    format.order = ByteOrder::little;
    return format;
  }

  bool operator==(const NumberFormat&) const = default;
};

inline constexpr NumberFormat kFloat16 = NumberFormat::ieee(2, 5);
inline constexpr NumberFormat kBfloat16 = NumberFormat::ieee(2, 8);
inline constexpr NumberFormat kFloat32 = NumberFormat::ieee(4, 8);
inline constexpr NumberFormat kFloat64 = NumberFormat::ieee(8, 11);
inline constexpr NumberFormat kLongDouble =
    __LDBL_MANT_DIG__ == 64 ? NumberFormat::extended() : NumberFormat::ieee(16, 15);

// Processors convert these formats by themselves.
enum class Scalar : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, other };

// Returns the Scalar that has this format in either byte order, or `other`.
constexpr Scalar scalar_of(const NumberFormat& format) {
  using Kind = NumberFormat::Kind;
  if (format.order == ByteOrder::vax) return Scalar::other;
  const NumberFormat plain = format.little_endian();
  if (plain == kFloat32) return Scalar::f32;
  if (plain == kFloat64) return Scalar::f64;
  for (int log_size = 0; log_size < 4; ++log_size) {
    for (const Kind kind : {Kind::signed_integer, Kind::unsigned_integer}) {
      if (plain == NumberFormat::integer(kind, 1 << log_size)) {
        return static_cast<Scalar>(2 * log_size + (kind == Kind::unsigned_integer ? 1 : 0));
      }
    }
  }
  return Scalar::other;
}

// Calls visit with a zero of the C++ type for `scalar`, which is not `other`.
template <class Visit>
constexpr auto with_scalar_type(Scalar scalar, const Visit& visit) {
  switch (scalar) {
    case Scalar::i8: return visit(std::int8_t{});
    case Scalar::u8: return visit(std::uint8_t{});
    case Scalar::i16: return visit(std::int16_t{});
    case Scalar::u16: return visit(std::uint16_t{});
    case Scalar::i32: return visit(std::int32_t{});
    case Scalar::u32: return visit(std::uint32_t{});
    case Scalar::i64: return visit(std::int64_t{});
    case Scalar::u64: return visit(std::uint64_t{});
    case Scalar::f32: return visit(float{});
    default: return visit(double{});
  }
}

}  // namespace slab
