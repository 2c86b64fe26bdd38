#include "codec/unpacker.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace slab {
namespace {

// Returns `count` bits, from 1 to 64, which must lie within `packed`.
inline std::uint64_t bits_at(Bytes packed, std::uint64_t position, unsigned count) {
  const Byte* from = packed.data() + position / 8;
  std::array<Byte, 9> padded;
  if (const std::size_t left = packed.size() - position / 8; left < padded.size()) [[unlikely]] {
    padded.fill(0);
    std::copy_n(from, left, padded.begin());
    from = padded.data();
  }
  const unsigned skipped = position % 8;
  std::uint64_t word = swap_bytes(load<std::uint64_t>(from)) << skipped;
  if (count > 56) word |= from[8] >> (8 - skipped);
  return word >> (64 - count);
}

// Calls `visit` with a zero of the unsigned type of `nbytes`, which is 1, 2, 4 or 8.
template <class Visit>
void with_word_of(Index nbytes, const Visit& visit) {
  if (nbytes == 1) return visit(std::uint8_t{});
  if (nbytes == 2) return visit(std::uint16_t{});
  if (nbytes == 4) return visit(std::uint32_t{});
  visit(std::uint64_t{});
}

}  // namespace

Unpacker::Unpacker(Bytes packed, Index count, Index element_nbytes, std::vector<PackedField> fields,
                   std::optional<Scaling> scaling)
    : packed_(packed),
      count_(count),
      element_nbytes_(element_nbytes),
      fields_(std::move(fields)),
      scaling_(scaling) {
  for (const PackedField& field : fields_) {
    element_bits_ += field.bits;
    if (field.offset + Index{field.nbytes} > element_nbytes) {
      fail(Cause::corrupt, "a field at byte {} does not fit in {} bytes", field.offset,
           element_nbytes);
    }
  }
  has_padding_ = fields_.size() != 1 || fields_[0].nbytes != element_nbytes;
  const std::uint64_t needed = ceil_div(saturating_multiply(element_bits_, count), 8);
  if (needed > packed.size()) {
    fail(Cause::corrupt, "expected {} bytes of packed bits, found {}", needed, packed.size());
  }
  packed_ = packed.first(needed);
}

std::optional<BitLayout> Unpacker::layout() const {
  if (fields_.size() > PackedBits::kMaxFields ||
      std::cmp_greater(element_bits_, 8 * element_nbytes_)) {
    return std::nullopt;
  }
  PackedBits bits{.element_bits = static_cast<std::uint32_t>(element_bits_),
                  .field_count = static_cast<std::uint32_t>(fields_.size())};
  std::ranges::copy(fields_, bits.fields.begin());
  if (!scaling_) return BitLayout{.packed = bits};

  bits.scale = scaling_->divisor ? PackedBits::Scale::decimal : PackedBits::Scale::integer;
  bits.has_fill = scaling_->fill.has_value();
  bits.minimum = scaling_->minimum;
  bits.fill = scaling_->fill.value_or(0);
  bits.divisor = scaling_->divisor.value_or(1);
  const double least = element_nbytes_ == 4
                           ? std::bit_cast<float>(static_cast<std::uint32_t>(bits.minimum))
                           : std::bit_cast<double>(bits.minimum);
  // Processors differ in the bits of the NaNs that they make.
  if (scaling_->divisor && (!std::isfinite(least) || bits.divisor == 0)) return std::nullopt;
  return BitLayout{.packed = bits};
}

template <class Word, class Finish>
void Unpacker::unpack_field(const PackedField& field, std::uint64_t first_bit, const Loop& row,
                            Byte* out, const Finish& finish) const {
  // Local copies, which the stores cannot be suspected of changing.
  const Bytes packed = packed_;
  const Index size = element_nbytes_;
  const std::uint64_t element_bits = element_bits_;
  const unsigned bits = field.bits;
  const bool is_big_endian = field.is_big_endian;
  const Loop loop = row;
  out += field.offset;
  for (Index i = 0; i < loop.count; ++i, out += size) {
    const std::uint64_t position = first_bit + loop.at(i).chunk * element_bits;
    const Word word = finish(static_cast<Word>(bits > 0 ? bits_at(packed, position, bits) : 0));
    store(out, is_big_endian ? swap_bytes(word) : word);
  }
}

template <class Word>
void Unpacker::unpack_scaled(Index first, const Loop& row, Byte* out) const {
  const PackedField& field = fields_[0];
  const auto minimum = static_cast<Word>(scaling_->minimum);
  const bool has_fill = scaling_->fill.has_value();
  const auto fill = static_cast<Word>(scaling_->fill.value_or(0));
  const auto all_ones = static_cast<Word>((std::uint64_t{1} << field.bits) - 1);
  const auto run = [&](auto scale) {
    unpack_field<Word>(field, first * element_bits_, row, out, [=](Word word) {
      return has_fill && word == all_ones ? fill : scale(word);
    });
  };
  if constexpr (sizeof(Word) >= 4) {
    using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
    if (scaling_->divisor) {
      return run([minimum, divisor = static_cast<Float>(*scaling_->divisor)](Word word) {
        const auto steps = static_cast<Float>(static_cast<std::make_signed_t<Word>>(word));
        return std::bit_cast<Word>(steps / divisor + std::bit_cast<Float>(minimum));
      });
    }
  }
  run([minimum](Word word) { return static_cast<Word>(word + minimum); });
}

void Unpacker::unpack_row(Index first, const Loop& row, Byte* out) const {
  if (scaling_) {
    return with_word_of(element_nbytes_,
                        [&]<class Word>(Word) { unpack_scaled<Word>(first, row, out); });
  }
  if (has_padding_) std::fill_n(out, row.count * element_nbytes_, 0);
  std::uint64_t first_bit = first * element_bits_;
  for (const PackedField& field : fields_) {
    with_word_of(field.nbytes, [&]<class Word>(Word) {
      unpack_field<Word>(field, first_bit, row, out, [shift = field.shift](Word word) {
        return static_cast<Word>(word << shift);
      });
    });
    first_bit += field.bits;
  }
}

Byte* Unpacker::unpack(const Pattern& pattern, Byte* out) const {
  if (pattern.loops.size() > 1) {
    for (Index i = 0; i < pattern.loops[0].count; ++i) out = unpack(pattern.inner(i), out);
    return out;
  }
  const Loop row = pattern.loops.empty() ? Loop{1, 0, 0, nullptr} : pattern.loops[0];
  unpack_row(pattern.chunk_offset, row, out);
  return out + row.count * element_nbytes_;
}

}  // namespace slab
