#include "simd/gather.hpp"

#include <algorithm>
#include <cstring>

#include "simd/vector_gather.hpp"

namespace slab {
namespace {

// Shorter rows do not repay setting up a vector kernel.
constexpr Index kMinVectorCount = 32;

// Calls copy(from, to) for each element. The arguments are by value, so that the compiler need not
// reload them after every store.
template <class Copy>
void for_each_element(GatherSource source, GatherTarget target, Index count, Copy copy) {
  if (source.pairs != nullptr || target.pairs != nullptr) {
    for (Index i = 0; i < count; ++i) copy(source.element(i), target.element(i));
    return;
  }
#pragma GCC unroll 4
  for (Index i = 0; i < count; ++i) {
    copy(source.data + i * source.step, target.data + i * target.step);
  }
}

template <class Word>
void gather_words(const GatherSource& source, const GatherTarget& target, Index count, Swap swap) {
  const std::ptrdiff_t plane = source.byte_step;
  if (plane != 1) {
    for_each_element(source, target, count, [plane](const Byte* from, Byte* to) {
      Word word = 0;
#pragma GCC unroll 8
      for (Index b = 0; b < Index{sizeof(Word)}; ++b) {
        word |= static_cast<Word>(Word{from[b * plane]} << (8 * b));
      }
      store(to, word);
    });
  } else if (swap == Swap::yes) {
    for_each_element(source, target, count,
                     [](const Byte* from, Byte* to) { store(to, swap_bytes(load<Word>(from))); });
  } else {
    for_each_element(source, target, count,
                     [](const Byte* from, Byte* to) { store(to, load<Word>(from)); });
  }
}

// Needs Half <= size <= 2 * Half. Makes two fixed moves that overlap, in place of a call to memcpy.
template <Index Half>
void gather_overlapping(const GatherSource& source, const GatherTarget& target, Index count,
                        Index size) {
  for_each_element(source, target, count, [tail = size - Half](const Byte* from, Byte* to) {
    std::memcpy(to, from, Half);
    std::memcpy(to + tail, from + tail, Half);
  });
}

// Copies elements of any size, a part at a time, in runs that keep the target in the cache.
void gather_in_parts(const GatherSource& source, const GatherTarget& target, Index count,
                     Index size) {
  const Index run = std::max<Index>(64, 16384 / size);
  for (Index done = 0; done < count; done += run) {
    const GatherSource from = source.from_element(done);
    const GatherTarget to = target.from_element(done);
    const Index length = std::min(run, count - done);
    Index b = 0;
    for (; b + 4 <= size; b += 4) {
      gather_words<std::uint32_t>(from.from_byte(b), to.from_byte(b), length, Swap::no);
    }
    for (; b < size; ++b) gather_words<Byte>(from.from_byte(b), to.from_byte(b), length, Swap::no);
  }
}

void scalar_gather(const GatherSource& source, const GatherTarget& target, Index count, Index size,
                   Swap swap) {
  switch (size) {
    case 1: return gather_words<Byte>(source, target, count, swap);
    case 2: return gather_words<std::uint16_t>(source, target, count, swap);
    case 4: return gather_words<std::uint32_t>(source, target, count, swap);
    case 8: return gather_words<std::uint64_t>(source, target, count, swap);
    default: break;
  }
  if (source.byte_step != 1) return gather_in_parts(source, target, count, size);
  if (size < 4) return gather_overlapping<2>(source, target, count, size);
  if (size < 8) return gather_overlapping<4>(source, target, count, size);
  if (size <= 16) return gather_overlapping<8>(source, target, count, size);
  if (size <= 32) return gather_overlapping<16>(source, target, count, size);
  if (size <= 64) return gather_overlapping<32>(source, target, count, size);
  for_each_element(source, target, count,
                   [size](const Byte* from, Byte* to) { std::memcpy(to, from, size); });
}

// Doubles what is already there, up to a stretch that stays in the cache.
void repeat_first_element(Byte* out, Index count, Index size) {
  const Index total = count * size;
  const Index longest = std::max<Index>(1, 16384 / size) * size;
  for (Index done = size; done < total;) {
    const Index length = std::min({done, longest, total - done});
    std::memcpy(out + done, out, length);
    done += length;
  }
}

}  // namespace

// The source is copied only where it changes: a wide load of what the caller has just stored would
// wait for every store before it, which are the last row's cache misses.
void gather(const GatherSource& source, const GatherTarget& target, Index count, Index size,
            Swap swap) {
  if (size == 1 && (source.byte_step != 1 || swap == Swap::yes)) {
    return gather({source.data, source.step, 1, source.pairs}, target, count, 1);
  }
  if (swap == Swap::yes && (source.byte_step != 1 || (size != 2 && size != 4 && size != 8))) {
    // Swapping is taking the planes in reverse.
    return gather({source.from_byte(size - 1).data, source.step, -source.byte_step, source.pairs},
                  target, count, size);
  }

  if (source.pairs == nullptr && target.pairs == nullptr && target.step == size) {
    if (source.step == size && source.byte_step == 1 && swap == Swap::no) {
      std::memcpy(target.data, source.data, count * size);
      return;
    }
    if (count >= kMinVectorCount && source.step == 0) {
      scalar_gather(source, target, 1, size, swap);
      return repeat_first_element(target.data, count, size);
    }
    if (count >= kMinVectorCount) {
      const Index done = vector_gather(source, target.data, count, size, swap);
      return scalar_gather({source.element(done), source.step, source.byte_step},
                           {target.element(done), size}, count - done, size, swap);
    }
  }
  scalar_gather(source, target, count, size, swap);
}

void split_into_planes(const Byte* in, Byte* out, Index count, Index size) {
  const Index run = std::max<Index>(256, 16384 / size);  // Each is read once for every plane.
  for (Index done = 0; done < count; done += run) {
    for (Index b = 0; b < size; ++b) {
      gather({in + done * size + b, size}, {out + b * count + done, 1}, std::min(run, count - done),
             1);
    }
  }
}

}  // namespace slab
