// A team computes Adler-32 (RFC 1950, section 2.2) and HDF5's Fletcher32 here.
//
// Each is a sum of n values and a sum of the running sums. Value i is in n - i running sums, so
// the second is n * sum(v[i]) - sum(i * v[i]), whose terms can be added in any order by any lane.
#pragma once

#include "codec/device/inflate/input.hpp"

namespace slab::inflation {

// These are one lane's terms. 64 bits hold its share of 4 GiB.
template <std::uint32_t kModulus>
struct PartialSums {
  std::uint64_t sum = 0;
  std::uint64_t moment = 0;

  // Adds consecutive values, of which the first has this index.
  template <std::size_t kCount>
  H5SLAB_TEAM_CODE void add(std::uint32_t index, const std::array<std::uint32_t, kCount>& values) {
    std::uint32_t own_sum = 0;
    std::uint32_t own_moment = 0;
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kCount; ++k) {
      own_sum += values[k];
      own_moment += k * values[k];
    }
    sum += own_sum;
    moment += std::uint64_t{index % kModulus} * own_sum + own_moment;
  }
};

struct Sums {
  std::uint32_t of_values;
  std::uint32_t of_sums;
};

// Returns both sums of `count` values, reduced by the modulus.
template <std::uint32_t kModulus, class Team>
H5SLAB_TEAM_CODE Sums combine(const Team& team, const PerLane<Team, PartialSums<kModulus>>& parts,
                              std::uint32_t count) {
  PerLane<Team, std::uint32_t> sums{};
  PerLane<Team, std::uint32_t> moments{};
  team.each([&](std::uint32_t lane) {
    sums[lane] = static_cast<std::uint32_t>(parts[lane].sum % kModulus);
    moments[lane] = static_cast<std::uint32_t>(parts[lane].moment % kModulus);
  });
  const std::uint32_t sum = team.scan(sums) % kModulus;
  const std::uint32_t moment = team.scan(moments) % kModulus;
  return {sum, (count % kModulus * sum + kModulus - moment) % kModulus};
}

inline constexpr std::uint32_t kAdlerModulus = 65521;
using AdlerPart = PartialSums<kAdlerModulus>;

template <class Team>
H5SLAB_TEAM_CODE std::uint32_t adler32_of(const Team& team, const PerLane<Team, AdlerPart>& parts,
                                          std::uint32_t nbytes) {
  // The running sum starts at 1.
  const Sums sums = combine<kAdlerModulus>(team, parts, nbytes);
  return (sums.of_sums + nbytes % kAdlerModulus) % kAdlerModulus << 16 |
         (sums.of_values + 1) % kAdlerModulus;
}

// Returns HDF5's variant of the checksum, which takes big-endian 16-bit words.
template <class Team>
H5SLAB_TEAM_CODE std::uint32_t fletcher32_of(const Team& team, const Input& input) {
  constexpr std::uint32_t kModulus = 65535;
  const std::uint32_t count = input.nbytes / 2 + input.nbytes % 2;
  PerLane<Team, PartialSums<kModulus>> parts{};
  const bool is_all_zeros = team.all([&](std::uint32_t lane) {
    for (std::uint32_t k = 4 * lane; k < count; k += 4 * kLanes) {
      const std::uint32_t first = reverse_bytes(input.word_at(std::int64_t{k} * 2));
      const std::uint32_t second = reverse_bytes(input.word_at(std::int64_t{k} * 2 + 4));
      parts[lane].add(k, std::array{first >> 16, first & 0xffff, second >> 16, second & 0xffff});
    }
    return parts[lane].sum == 0;
  });
  if (is_all_zeros) return 0;

  // libhdf5 reduces a positive multiple of the modulus to the modulus itself.
  const Sums sums = combine<kModulus>(team, parts, count);
  return (sums.of_sums == 0 ? kModulus : sums.of_sums) << 16 |
         (sums.of_values == 0 ? kModulus : sums.of_values);
}

}  // namespace slab::inflation
