// Finds where the first token of each segment starts, so that all lanes can decode at once.
//
// A token is a literal or a match, and only its predecessor tells where it starts. Guessing, in the
// hope that a wrong start soon falls into step, fails on noisy measurements: their codewords are
// nearly all of one length, and stay out of step for thousands of bits.
//
// So each lane tries every start. It goes backwards through its segment and notes each bit's exit:
// the bit of the next segment at which decoding arrives if it starts there. That takes one token,
// because the bit after that token already has its exit. With segments of 8 bits:
//
//     bit                0 1 2 3 4 5 6 7 | 0 1 2
//     size of its token  3 4 4 4 3 3 4 2 |
//     exit               1 0 2 1 1 0 2 1 | 0 1 2
//
// One lane then follows the exits from segment to segment, at one load each.
#pragma once

#include "codec/device/inflate/token.hpp"

namespace slab::inflation {

class TokenChain {
 public:
  // The first token starts at `first_bit`, in the stage's first word. Returns the last segment that
  // the tokens reach before the block ends or proves damaged.
  template <class Team>
  H5SLAB_TEAM_CODE std::uint32_t find(const Team& team, const StagedInput& stage,
                                      const BlockCodes& codes, std::uint32_t first_bit) {
    team.each([&](std::uint32_t segment) { note_exits(stage, codes, segment); });
    return team.ask(0, [&] { return follow_exits(first_bit); });
  }

  // Returns where the segment's first token starts in the stage.
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t start_of(std::uint32_t segment) const {
    return segment * kSegmentBits + entries_[segment];
  }

 private:
  static constexpr std::uint32_t kMaxTokenBits = 15 + 5 + 15 + 13;
  static constexpr std::uint32_t kRows = 64;  // No token sees further, so the rows form a ring.
  static constexpr std::uint32_t kBatch = 8;  // A lane measures this many bits together.
  static constexpr std::uint8_t kNoExit = kRows - 1;
  static_assert(kMaxTokenBits <= kNoExit && kMaxTokenBits <= kSegmentBits);
  static_assert(Symbol::kHasDistance % kRows == 0, "the flag must drop out of a row's number");

  // Each lane of a warp keeps to its own bank of shared memory, whichever row it reads.
  H5SLAB_TEAM_CODE std::uint8_t& exit_of(std::uint32_t segment, std::uint32_t bit) {
    const std::uint32_t column = segment % 32 * (kLanes / 32) + segment / 32;
    return exits_[(bit * kLanes + column) % (kRows * kLanes)];
  }

  H5SLAB_TEAM_CODE void note_exits(const StagedInput& stage, const BlockCodes& codes,
                                   std::uint32_t segment) {
    H5SLAB_UNROLL()
    for (std::uint8_t bit = 0; bit < kMaxTokenBits; ++bit) {
      exit_of(segment, kSegmentBits + bit) = bit;
    }
    H5SLAB_UNROLL(1)
    for (std::uint32_t batch = kSegmentBits / kBatch; batch-- > 0;) {
      const std::uint32_t first = batch * kBatch;
      const std::uint64_t sizes = measure_batch(stage, codes, segment, first);
      std::uint8_t* const exits = &exit_of(segment, first);
      H5SLAB_UNROLL()
      for (std::uint32_t k = kBatch; k-- > 0;) {
        exits[k * kLanes] = exit_of(segment, first + k + static_cast<std::uint8_t>(sizes >> 8 * k));
      }
    }
    exit_of(segment, kNoExit) = kNoExit;  // So that follow_exits() needs no branch.
  }

  // Returns a byte for each bit of the batch, with the summary of the token that starts there.
  // Where no token follows that one, notes so and gives the size 0, which makes the bit its own
  // successor.
  H5SLAB_TEAM_CODE std::uint64_t measure_batch(const StagedInput& stage, const BlockCodes& codes,
                                               std::uint32_t segment, std::uint32_t first) {
    const std::uint32_t start = segment * kSegmentBits + first;
    std::uint64_t sizes = summarise_batch(codes, stage.peek(start), stage.peek(start + 32));
    while (const std::uint64_t rare = sizes & Symbol::kIsRare * 0x0101010101010101ULL) {
      const std::uint32_t k = lowest_set_bit(rare) / 8;
      const Token token = read_token(stage, codes, start + k);
      sizes &= ~(std::uint64_t{0xff} << 8 * k);
      if (token.nbytes != 0) {
        sizes |= std::uint64_t{token.nbits} << 8 * k;
      } else {
        exit_of(segment, first + k) = kNoExit;
      }
    }
    return sizes;
  }

  // Works from the tables alone, and with few branches, so that the look-ups overlap.
  H5SLAB_TEAM_CODE static std::uint64_t summarise_batch(const BlockCodes& codes, std::uint32_t low,
                                                        std::uint32_t high) {
    std::array<std::uint32_t, kBatch> summaries;
    std::uint32_t flags = 0;
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kBatch; ++k) {
      summaries[k] = codes.literals().look_up(low >> k).summary();
      flags |= summaries[k];
    }
    if ((flags & Symbol::kHasDistance) != 0) {
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < kBatch; ++k) {
        const Symbol distance = codes.distances().look_up(bits_from(low, high, k + summaries[k]));
        if ((summaries[k] & Symbol::kHasDistance) != 0) summaries[k] += distance.summary();
      }
    }
    return std::uint64_t{pack_bytes(&summaries[4])} << 32 | pack_bytes(summaries.data());
  }

  H5SLAB_TEAM_CODE std::uint32_t follow_exits(std::uint32_t bit) {
    std::uint32_t reached = 0;
    H5SLAB_UNROLL(1)
    for (std::uint32_t warp = 0; warp < kLanes && bit != kNoExit; warp += 32) {
      const std::uint8_t* const exits = &exit_of(warp, 0);
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < 32; ++k) {
        entries_[warp + k] = static_cast<std::uint8_t>(bit);
        reached += bit != kNoExit ? 1 : 0;
        bit = exits[bit * kLanes + k * (kLanes / 32)];
      }
    }
    return reached - 1;
  }

  std::array<std::uint8_t, kRows * kLanes> exits_;
  std::array<std::uint8_t, kLanes> entries_;
};

}  // namespace slab::inflation
