// Converts one number from one format to another, with libhdf5's result. All of it is constexpr,
// which is what lets the CUDA kernels run the same code.
//
// libhdf5 has two sets of rules. Between the machine's own types it uses the processor, and
// otherwise (which includes every big-endian type) a routine of its own, which rounds differently.
// Both clamp integers. From float to integer they disagree, with each other and from version to
// version; there we saturate, and turn NaN into 0.
#pragma once

#include <cstddef>
#include <limits>
#include <type_traits>
#include <utility>

#include "types/number_format.hpp"

namespace slab {

__extension__ using Uint128 = unsigned __int128;

enum class ConversionRules : std::uint8_t {
  // Ties go to even. Anything above the greatest float is infinite. NaN keeps its payload.
  processor,
  // Between floats, ties go away from zero, rounding never gives infinity, and a carry out of a
  // subnormal's mantissa is lost. NaN has all its mantissa bits set.
  software,
};

// Converts between Scalar types by the processor's rules.
template <class To, class From>
constexpr To clamp_cast(From value) {
  using Range = std::numeric_limits<To>;
  if constexpr (std::is_floating_point_v<To>) {
    if constexpr (std::is_floating_point_v<From> && sizeof(From) > sizeof(To)) {
      if (value > Range::max()) return Range::infinity();
      if (value < Range::lowest()) return -Range::infinity();
    }
  } else if constexpr (std::is_floating_point_v<From>) {
    if (value >= static_cast<From>(Range::max())) return Range::max();
    if (!(value > static_cast<From>(Range::min()))) return value < 0 ? Range::min() : To{0};
  } else {
    if (std::cmp_greater(+value, +Range::max())) return Range::max();
    if (std::cmp_less(+value, +Range::min())) return Range::min();
  }
  return static_cast<To>(value);
}

// Returns where the `i`th least significant byte of a number is stored.
constexpr int stored_position(const NumberFormat& format, int i) {
  if (format.order == ByteOrder::little) return i;
  const int reversed = format.size - 1 - i;
  return format.order == ByteOrder::big ? reversed : reversed ^ 1;
}

// Converts between any two formats that fit in a Word: std::uint64_t or Uint128.
template <class Word>
class NumberConverter {
 public:
  // Takes and returns a number's bits, as they are once its bytes are in little-endian order.
  [[gnu::always_inline]] static constexpr Word convert(Word bits, const NumberFormat& from,
                                                       const NumberFormat& to,
                                                       ConversionRules rules) {
    const Value value = from.is_float() ? decode_float(bits, from) : decode_integer(bits, from);
    if (to.is_float()) return encode_float(value, to, rules, from.is_float());
    return shifted(encode_integer(value, to) & ones(to.precision), to.bit_offset);
  }

  // Converts a number in its own byte order. The source's bytes lie `byte_step` apart.
  [[gnu::always_inline]] static constexpr void convert_stored(
      const std::uint8_t* in, std::ptrdiff_t byte_step, const NumberFormat& from, std::uint8_t* out,
      const NumberFormat& to, ConversionRules rules) {
    Word bits = 0;
    for (int b = 0; b < from.size; ++b) {
      bits |= Word{in[stored_position(from, b) * byte_step]} << (8 * b);
    }
    bits = convert(bits, from, to, rules);
    for (int b = 0; b < to.size; ++b) {
      out[stored_position(to, b)] = static_cast<std::uint8_t>(bits >> (8 * b));
    }
  }

 private:
  static constexpr int kWordBits = 8 * sizeof(Word);

  // A value is mantissa * 2^exponent. For NaN, the mantissa is the payload, moved to the top of the
  // word.
  struct Value {
    enum class Class : std::uint8_t { normal, subnormal, infinite, nan };
    Class kind;
    bool negative;
    Word mantissa;
    std::int64_t exponent;
  };

  // Shifts left for a positive `by` and right for a negative one, over any distance.
  static constexpr Word shifted(Word word, std::int64_t by) {
    if (by >= kWordBits || by <= -kWordBits) return 0;
    return by >= 0 ? word << by : word >> -by;
  }
  static constexpr Word ones(std::int64_t count) { return shifted(1, count) - 1; }
  static constexpr Word field(Word bits, int offset, int count) {
    return shifted(bits, -offset) & ones(count);
  }
  static constexpr int width(Word word) {
    int bits = 0;
    for (int half = kWordBits / 2; half > 0; half /= 2) {
      if ((word >> half) != 0) {
        word >>= half;
        bits += half;
      }
    }
    return bits + static_cast<int>(word);
  }

  static constexpr Value decode_integer(Word bits, const NumberFormat& format) {
    const Word word = field(bits, format.bit_offset, format.precision);
    const bool negative = format.kind == NumberFormat::Kind::signed_integer &&
                          field(word, format.precision - 1, 1) != 0;
    return {Value::Class::normal, negative, negative ? (0 - word) & ones(format.precision) : word,
            0};
  }

  static constexpr Value decode_float(Word bits, const NumberFormat& format) {
    const bool negative = field(bits, format.sign_bit, 1) != 0;
    const Word stored = field(bits, format.exponent_offset, format.exponent_bits);
    const Word mantissa = field(bits, format.mantissa_offset, format.mantissa_bits);
    const int fraction_bits = format.mantissa_bits - (format.implied_one ? 0 : 1);
    if (stored == ones(format.exponent_bits)) {
      const Word payload = shifted(mantissa, kWordBits - fraction_bits);
      return {payload == 0 ? Value::Class::infinite : Value::Class::nan, negative, payload, 0};
    }
    const std::int64_t least = std::int64_t{1} - format.exponent_bias - fraction_bits;
    if (stored == 0) return {Value::Class::subnormal, negative, mantissa, least};
    return {Value::Class::normal, negative,
            format.implied_one ? mantissa | shifted(1, fraction_bits) : mantissa,
            least + static_cast<std::int64_t>(stored) - 1};
  }

  static constexpr Word encode_integer(const Value& value, const NumberFormat& format) {
    if (format.kind == NumberFormat::Kind::bitfield) return value.mantissa;
    const bool is_signed = format.kind == NumberFormat::Kind::signed_integer;
    if (value.kind == Value::Class::nan || (value.negative && !is_signed)) return 0;
    const int room = format.precision - (is_signed ? 1 : 0);
    if (value.kind == Value::Class::infinite ||
        (value.mantissa != 0 && width(value.mantissa) + value.exponent > room)) {
      return value.negative ? ~ones(room) : ones(room);
    }
    const Word magnitude = shifted(value.mantissa, value.exponent);
    return value.negative ? 0 - magnitude : magnitude;
  }

  static constexpr Word rounded_away(Word kept, bool loses_carry, bool is_greatest) {
    const bool carries = kept != 0 && (kept & (kept + 1)) == 0;
    if (carries && loses_carry) return kept / 2 + 1;
    return is_greatest ? kept : kept + 1;
  }

  static constexpr Word encode_float(const Value& value, const NumberFormat& format,
                                     ConversionRules rules, bool from_float) {
    const int fraction_bits = format.mantissa_bits - (format.implied_one ? 0 : 1);
    const Word one = shifted(1, fraction_bits);
    const auto top = static_cast<std::int64_t>(ones(format.exponent_bits));
    const auto assemble = [&](std::int64_t stored, Word mantissa) {
      return shifted(value.negative ? 1 : 0, format.sign_bit) |
             shifted(static_cast<Word>(stored), format.exponent_offset) |
             shifted(mantissa & ones(format.mantissa_bits), format.mantissa_offset);
    };
    if (value.kind == Value::Class::infinite) return assemble(top, one);
    if (value.kind == Value::Class::nan) {
      const Word quiet = one | one >> 1 | shifted(value.mantissa, fraction_bits - kWordBits);
      return assemble(top, rules == ConversionRules::software ? ~Word{0} : quiet);
    }
    if (value.mantissa == 0) return assemble(0, 0);

    const int bits = width(value.mantissa);
    std::int64_t stored = value.exponent + bits - 1 + format.exponent_bias;
    const bool subnormal = stored < 1;
    const std::int64_t dropped = bits - 1 - fraction_bits + (subnormal ? 1 - stored : 0);
    if (subnormal) stored = 0;
    Word kept = shifted(value.mantissa, -dropped);
    const bool half = dropped > 0 && (shifted(value.mantissa, 1 - dropped) & 1) != 0;
    const bool beyond_half = dropped > 1 && (value.mantissa & ones(dropped - 1)) != 0;
    const bool is_greatest = stored == top - 1 && kept == ones(fraction_bits + 1);

    if (rules == ConversionRules::processor && is_greatest && (half || beyond_half)) {
      return assemble(top, one);
    }
    if (rules == ConversionRules::processor || !from_float) {
      if (half && (beyond_half || (kept & 1) != 0)) ++kept;
    } else if (half) {
      kept = rounded_away(kept, subnormal || value.kind == Value::Class::subnormal, is_greatest);
    }
    if (kept == 2 * one) kept = one, ++stored;
    if (subnormal && kept == one) stored = 1;

    // From an integer, libhdf5's own routine lets the exponent reach that of infinity and NaN.
    const std::int64_t overflow = rules == ConversionRules::software && !from_float ? top + 1 : top;
    return stored >= overflow ? assemble(top, one) : assemble(stored, kept);
  }
};

}  // namespace slab
