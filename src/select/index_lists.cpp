#include "select/index_lists.hpp"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <bit>

#include "base/error.hpp"

namespace slab {
namespace {

constexpr Index kMaskStep = 64;

// Returns a bit for each of 64 bytes, which is set if the byte is not 0.
std::uint64_t nonzero_bits(const Byte* bytes) {
#ifdef __SSE2__
  std::uint64_t zeros = 0;
  for (Index first = 0; first < kMaskStep; first += 16) {
    const __m128i are_zero = _mm_cmpeq_epi8(
        _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + first)), _mm_setzero_si128());
    zeros |= static_cast<std::uint64_t>(_mm_movemask_epi8(are_zero)) << first;
  }
  return ~zeros;
#else
  constexpr std::uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  // A product with this has the top bits of all eight bytes in its top byte.
  constexpr std::uint64_t kCollector = 0x0002040810204081;
  std::uint64_t bits = 0;
  for (Index first = 0; first < kMaskStep; first += 8) {
    const auto word = load<std::uint64_t>(bytes + first);
    const std::uint64_t top_bits = (((word & kLowBits) + kLowBits) | word) & ~kLowBits;
    bits |= (top_bits * kCollector >> 56) << first;
  }
  return bits;
#endif
}

// Stores `first` plus the place of each set bit, and returns the end of those. It may write one
// number past that. Taking several bits without a branch spares a sparse mask most wrong guesses.
Index* list_bits(std::uint64_t bits, Index first, Index* out) {
  constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63;
  do {
    for (int turn = 0; turn < 4; ++turn) {
      *out = first + std::countr_zero(bits | kTopBit);
      out += bits != 0 ? 1 : 0;
      bits &= bits - 1;
    }
  } while (bits != 0);
  return out;
}

[[noreturn]] void fail_point(std::size_t number, const std::uint64_t* point, Coordinates shape) {
  fail(Cause::out_of_range, "point {} is out of range: it is {}, and the shape is {}", number,
       to_text(std::span(point, shape.size())), to_text(shape));
}

// If the rank is part of the span's type, the compiler unrolls the loop over the axes.
template <std::size_t Rank>
std::vector<Index> offsets_at_rank(std::size_t count, const std::uint64_t* coordinates,
                                   std::span<const Index, Rank> shape) {
  return make_list(count, [=](std::size_t i) {
    const std::uint64_t* const point = coordinates + i * shape.size();
    Index offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (point[axis] >= static_cast<std::uint64_t>(shape[axis])) fail_point(i, point, shape);
      offset = offset * shape[axis] + static_cast<Index>(point[axis]);
    }
    return offset;
  });
}

}  // namespace

std::vector<Index> list_with_room(std::size_t count) {
  std::vector<Index> list;
  list.reserve(count);
  ask_for_huge_pages(list.data(), count * sizeof(Index));
  return list;
}

std::vector<Index> offsets_of_points(std::size_t count, const std::uint64_t* coordinates,
                                     Coordinates shape) {
  switch (shape.size()) {
    case 1: return offsets_at_rank(count, coordinates, shape.first<1>());
    case 2: return offsets_at_rank(count, coordinates, shape.first<2>());
    case 3: return offsets_at_rank(count, coordinates, shape.first<3>());
    default: return offsets_at_rank(count, coordinates, shape);
  }
}

Index count_nonzero(Bytes mask) {
  constexpr std::size_t kStep = 192;  // A byte holds the count, so the compiler adds whole vectors.
  Index count = 0;
  for (; mask.size() >= kStep; mask = mask.subspan(kStep)) {
    Byte zeros = 0;
    for (const Byte byte : mask.first<kStep>()) zeros = static_cast<Byte>(zeros + (byte == 0));
    count += Index{kStep} - zeros;
  }
  return count + std::ssize(mask) - std::ranges::count(mask, 0);
}

std::vector<Index> offsets_of_nonzero(Bytes mask, Index count) {
  std::vector<Index> offsets = list_with_room(count);
  Index first = 0;
  while (first + kMaskStep <= std::ssize(mask)) {
    std::array<Index, 8 * kMaskStep> found;
    Index* end = found.data();
    for (; first + kMaskStep <= std::ssize(mask) &&
           end - found.data() + kMaskStep < std::ssize(found);
         first += kMaskStep) {
      end = list_bits(nonzero_bits(&mask[first]), first, end);
    }
    offsets.insert(offsets.end(), found.data(), end);
  }
  for (; first < std::ssize(mask); ++first) {
    if (mask[first] != 0) offsets.push_back(first);
  }
  return offsets;
}

}  // namespace slab
