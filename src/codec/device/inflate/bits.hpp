// These operations on words are spelt once for the GPU, and once for the host.
#pragma once

#include "base/bytes.hpp"
#include "codec/device/team.hpp"

namespace slab::inflation {

// `count` must be less than 32.
H5SLAB_TEAM_CODE std::uint32_t low_bits(std::uint32_t word, std::uint32_t count) {
  return word & ((1U << count) - 1);
}

// Returns the 32 bits of the pair from bit `first % 32` on.
H5SLAB_TEAM_CODE std::uint32_t bits_from(std::uint32_t low, std::uint32_t high,
                                         std::uint32_t first) {
#ifdef __CUDACC__
  return __funnelshift_r(low, high, first);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> first % 32);
#endif
}

// The word must not be 0.
H5SLAB_TEAM_CODE std::uint32_t lowest_set_bit(std::uint64_t word) {
#ifdef __CUDACC__
  return __ffsll(static_cast<long long>(word)) - 1;
#else
  return std::countr_zero(word);
#endif
}

H5SLAB_TEAM_CODE std::uint32_t reverse_bits(std::uint32_t word) {
#ifdef __CUDACC__
  return __brev(word);
#else
  word = (word & 0x55555555) << 1 | (word >> 1 & 0x55555555);
  word = (word & 0x33333333) << 2 | (word >> 2 & 0x33333333);
  return swap_bytes((word & 0x0f0f0f0f) << 4 | (word >> 4 & 0x0f0f0f0f));
#endif
}

H5SLAB_TEAM_CODE std::uint32_t reverse_bytes(std::uint32_t word) {
#ifdef __CUDACC__
  return __byte_perm(word, 0, 0x0123);
#else
  return swap_bytes(word);
#endif
}

// Packs four values below 256 into a word, the first lowest.
H5SLAB_TEAM_CODE std::uint32_t pack_bytes(const std::uint32_t* bytes) {
  return bytes[0] + (bytes[1] << 8) + (bytes[2] << 16) + (bytes[3] << 24);
}

H5SLAB_TEAM_CODE std::uint32_t load_aligned(const Byte* from) {
#ifdef __CUDACC__
  return *reinterpret_cast<const std::uint32_t*>(from);
#else
  return load<std::uint32_t>(from);
#endif
}

H5SLAB_TEAM_CODE void store_aligned(Byte* to, std::uint32_t word) {
#ifdef __CUDACC__
  *reinterpret_cast<std::uint32_t*>(to) = word;
#else
  store(to, word);
#endif
}

}  // namespace slab::inflation
