// This holds all that the interleaved inflater asks of the processor. Other processors than x86-64
// get plain versions, which are right but not fast.
#pragma once

#include <array>

#include "base/bytes.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#define H5SLAB_INFLATE_TARGET gnu::target("avx2,bmi,bmi2,lzcnt")
#else
#define H5SLAB_INFLATE_TARGET
#endif

// A step becomes part of its caller. A routine stays apart, so that the loops keep their registers.
#define H5SLAB_INFLATE_STEP [[H5SLAB_INFLATE_TARGET, gnu::always_inline]] inline
#define H5SLAB_INFLATE_ROUTINE [[H5SLAB_INFLATE_TARGET, gnu::noinline]]

namespace slab::interleaved {

// Copies move this many bytes at once.
inline constexpr std::size_t kVectorNbytes = 32;

// `count` must be less than 64.
H5SLAB_INFLATE_STEP std::uint64_t low_bits(std::uint64_t word, std::uint32_t count) {
#ifdef __x86_64__
  return _bzhi_u64(word, count);
#else
  return word & ((std::uint64_t{1} << count) - 1);
#endif
}

// Chooses by a flag that cannot be predicted. A compiler would make a branch of the plain version.
template <std::uint32_t Flag, class T>
H5SLAB_INFLATE_STEP T choose(std::uint32_t word, T if_set, T otherwise) {
#ifdef __x86_64__
  asm("testl %3, %1\n\tcmovnz %2, %0" : "+r"(otherwise) : "r"(word), "r"(if_set), "i"(Flag) : "cc");
  return otherwise;
#else
  return (word & Flag) != 0 ? if_set : otherwise;
#endif
}

// The two ranges may overlap, since all is read before anything is written.
H5SLAB_INFLATE_STEP void copy_vector(Byte* to, const Byte* from) {
#ifdef __x86_64__
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                      _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
#else
  std::memmove(to, from, kVectorNbytes);
#endif
}

#ifdef __x86_64__

struct Period {
  std::array<Byte, kVectorNbytes> places;  // They spread one period over a vector.
  Byte whole_nbytes;                       // The vector's whole periods take this much.
};

inline constexpr auto kPeriods = [] {
  std::array<Period, kVectorNbytes> periods{};
  for (std::size_t nbytes = 1; nbytes < kVectorNbytes; ++nbytes) {
    for (std::size_t i = 0; i < kVectorNbytes; ++i) {
      periods[nbytes].places[i] = static_cast<Byte>(i % nbytes);
    }
    periods[nbytes].whole_nbytes = static_cast<Byte>(kVectorNbytes / nbytes * nbytes);
  }
  return periods;
}();

#endif

// Copies a match of at least one byte. It may overwrite less than a vector beyond the match.
H5SLAB_INFLATE_STEP void copy_match(Byte* out, std::size_t length, std::size_t distance) {
  const Byte* const end = out + length;
#ifdef __x86_64__
  if (distance >= kVectorNbytes) {
    for (; out < end; out += kVectorNbytes) copy_vector(out, out - distance);
    return;
  }
  const Period& period = kPeriods[distance];
  __m256i vector = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(out - distance));
  if (distance <= kVectorNbytes / 2) {
    vector = _mm256_shuffle_epi8(_mm256_permute2x128_si256(vector, vector, 0),
                                 _mm256_loadu_si256(reinterpret_cast<const __m256i*>(&period)));
  }
  for (const std::size_t step = period.whole_nbytes; out < end; out += step) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out), vector);
  }
#else
  for (; out < end; ++out) *out = *(out - distance);
#endif
}

}  // namespace slab::interleaved
