// Input is the compressed bytes, and StagedInput, "the stage", is the part that a team has at hand.
#pragma once

#include "codec/device/inflate/bits.hpp"

namespace slab::inflation {

// Each lane decodes the tokens that start in its segment of the stage. The number of words is odd,
// so that the lanes of a warp read from different banks of shared memory.
inline constexpr std::uint32_t kSegmentWords = 3;
inline constexpr std::uint32_t kSegmentBits = 32 * kSegmentWords;

// Zeros stand in for the bytes outside the input, so readers check their position once, afterwards.
struct Input {
  const Byte* data;
  std::uint32_t nbytes;

  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t byte_at(std::int64_t offset) const {
    return offset >= 0 && offset < nbytes ? data[offset] : 0;
  }

  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t word_at(std::int64_t offset) const {
    return byte_at(offset) | byte_at(offset + 1) << 8 | byte_at(offset + 2) << 16 |
           byte_at(offset + 3) << 24;
  }
};

// The stage is a copy of the next bits of the input, which the lanes share.
class StagedInput {
 public:
  // Copies from the aligned word that holds the input's bit `position`. Returns where that bit lies
  // in the stage, which is below 32.
  template <class Team>
  H5SLAB_TEAM_CODE std::uint32_t load(const Team& team, const Input& input, std::int64_t position) {
    const auto misalignment = static_cast<std::uint32_t>(
        (reinterpret_cast<std::uintptr_t>(input.data) + position / 8) % 4);
    const std::int64_t first = position / 8 - misalignment;
    team.each([&](std::uint32_t lane) {
      if (first >= 0 && first + 4 * kWords <= input.nbytes) {
        H5SLAB_UNROLL()
        for (std::uint32_t row = 0; row < kWords; row += kLanes) {
          const std::uint32_t k = row + lane;
          if (k < kWords) words_[k] = load_aligned(input.data + first + 4 * k);
        }
      } else {
        H5SLAB_UNROLL(1)
        for (std::uint32_t k = lane; k < kWords; k += kLanes) {
          words_[k] = input.word_at(first + 4 * k);
        }
      }
    });
    return static_cast<std::uint32_t>(position - 8 * first);
  }

  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t word(std::uint32_t index) const {
    return words_[index];
  }

  // Returns the 32 bits from `bit` on.
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t peek(std::uint32_t bit) const {
    return bits_from(words_[bit / 32], words_[bit / 32 + 1], bit);
  }

 private:
  // A token that starts in the last segment may reach two words beyond it.
  static constexpr std::uint32_t kWords = kLanes * kSegmentWords + 2;

  std::array<std::uint32_t, kWords> words_;
};

}  // namespace slab::inflation
