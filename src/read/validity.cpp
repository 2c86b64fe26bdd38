#include "read/validity.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/arithmetic.hpp"
#include "types/datatype.hpp"

namespace slab {
namespace {

// Collects the bits of one word, so that neighbours share an atomic operation.
class BitClearer {
 public:
  explicit BitClearer(std::span<std::uint32_t> words) : words_(words) {}
  BitClearer(const BitClearer&) = delete;
  BitClearer& operator=(const BitClearer&) = delete;
  ~BitClearer() { flush(); }

  void clear(std::uint64_t bit) {
    if (bit / Validity::kWordBits != word_) flush();
    word_ = bit / Validity::kWordBits;
    bits_ |= 1U << bit % Validity::kWordBits;
  }

 private:
  void flush() {
    if (bits_ == 0) return;
    std::atomic_ref(words_[word_]).fetch_and(~std::exchange(bits_, 0), std::memory_order_relaxed);
  }

  std::span<std::uint32_t> words_;
  std::uint64_t word_ = 0;
  std::uint32_t bits_ = 0;
};

// So many elements are compared with the fill value at a time.
constexpr Index kComparedRowSize = 256;

// Visits the pattern in rows of at most that many elements, each with its first offsets.
template <class Visit>
void for_each_short_row(const Pattern& pattern, const Visit& visit) {
  if (pattern.loops.size() > 1) {
    for (Index i = 0; i < pattern.loops[0].count; ++i) for_each_short_row(pattern.inner(i), visit);
    return;
  }
  const Loop row = pattern.loops.empty() ? Loop{1, 0, 0, nullptr} : pattern.loops[0];
  for (Index first = 0; first < row.count; first += kComparedRowSize) {
    Loop part = row;
    part.count = std::min(kComparedRowSize, row.count - first);
    const OffsetPair shift = row.pairs != nullptr ? OffsetPair{0, 0} : row.at(first);
    if (row.pairs != nullptr) part.pairs += first;
    visit(OffsetPair{pattern.chunk_offset + shift.chunk, pattern.memory_offset + shift.memory},
          part);
  }
}

// Clears the flag of each element whose byte is not `value`, and returns whether any flag is left.
// It becomes vector code for a shuffled chunk, in which those bytes are neighbours.
bool keep_equal(const Byte* bytes, std::ptrdiff_t element_step, const Loop& row, Byte value,
                Byte* flags) {
  const auto compare = [&, count = row.count](const auto& offset_of) {
    Byte any = 0;
    for (Index i = 0; i < count; ++i) {
      flags[i] &= static_cast<Byte>(bytes[offset_of(i)] == value);
      any |= flags[i];
    }
    return any != 0;
  };
  const std::ptrdiff_t step = row.chunk_step * element_step;
  if (row.pairs != nullptr) return compare([&](Index i) { return row.pairs[i].chunk * step; });
  if (step == 1) return compare([](Index i) { return i; });
  return compare([step](Index i) { return i * step; });
}

}  // namespace

Validity::Validity(const MissingValues& missing, const Datatype& stored,
                   const Datatype& memory_type, Index count, std::span<std::uint32_t> words)
    : last_word_(~0U >> (round_up(count, kWordBits) - count)) {
  const std::size_t needed = ceil_div(count, kWordBits);
  if (words.size() < needed) {
    fail(Cause::short_buffer, "the validity mask is too short: {} elements need {} bytes", count,
         needed * sizeof(std::uint32_t));
  }
  words_ = words.first(needed);
  for (const Bytes value : missing) {
    add_fill(value, stored, 0, memory_type);
    if (!fill_.empty()) fill_.back().is_last = true;
  }
}

void Validity::add_fill(Bytes value, const Datatype& stored, Index offset, const Datatype& wanted) {
  const bool is_alike = stored.type_class == wanted.type_class;
  if (stored.type_class == TypeClass::compound) {
    for (const Datatype::Field& field : stored.fields) {
      const Datatype::Field* read = is_alike ? wanted.find_field(field.name) : &field;
      if (read != nullptr) add_fill(value, *field.type, offset + field.offset, *read->type);
    }
  } else if (stored.type_class == TypeClass::array && is_alike) {
    for (Index at = 0; at < stored.size; at += stored.base->size) {
      add_fill(value, *stored.base, offset + at, *wanted.base);
    }
  } else {
    // Writers leave anything in the padding of a long double.
    const bool is_padded =
        stored.type_class == TypeClass::floating && stored.number == NumberFormat::extended();
    const Index size = is_padded ? stored.number.precision / 8 : stored.size;
    for (Index at = offset; at < offset + size; ++at) {
      fill_.push_back({static_cast<std::uint32_t>(at), value[at]});
    }
  }
}

void Validity::set_all() const {
  std::ranges::fill(words_, ~0U);
  words_.back() = last_word_;
}

void Validity::clear_invalid(const ChunkView& chunk, const Pattern& pattern) const {
  if (chunk.is_unwritten()) return clear_equal(chunk, pattern, {});
  for (auto first = fill_.begin(); first != fill_.end();) {
    const auto end = std::ranges::find_if(first, fill_.end(), &FillByte::is_last) + 1;
    clear_equal(chunk, pattern, {std::exchange(first, end), end});
  }
}

void Validity::clear_equal(const ChunkView& chunk, const Pattern& pattern,
                           std::span<const FillByte> compared) const {
  BitClearer clearer(words_);
  for_each_short_row(pattern, [&](OffsetPair first, const Loop& row) {
    const Byte* const bytes = chunk.data + (first.chunk - chunk.first) * chunk.element_step;
    std::array<Byte, kComparedRowSize> is_fill;
    std::fill_n(is_fill.begin(), row.count, 1);
    // The last byte most often holds the sign and the exponent, which rule out a whole row.
    for (auto byte = compared.rbegin(); byte != compared.rend(); ++byte) {
      if (!keep_equal(bytes + byte->offset * chunk.byte_step, chunk.element_step, row, byte->value,
                      is_fill.data())) {
        return;
      }
    }
    for (Index i = 0; i < row.count; ++i) {
      if (is_fill[i] != 0) clearer.clear(first.memory + row.at(i).memory);
    }
  });
}

}  // namespace slab
