// BlockCodes holds the two Huffman codes of a deflate block. They are either the fixed ones (RFC
// 1951, section 3.2.6) or described by the block's header (section 3.2.7).
#pragma once

#include "codec/device/inflate/huffman_code.hpp"
#include "codec/device/inflate/input.hpp"

namespace slab::inflation {

class BlockCodes {
 public:
  [[nodiscard]] H5SLAB_TEAM_CODE const auto& literals() const { return literals_; }
  [[nodiscard]] H5SLAB_TEAM_CODE const auto& distances() const { return distances_; }

  template <class Team>
  [[nodiscard]] H5SLAB_TEAM_CODE bool set_fixed(const Team& team) {
    team.each([&](std::uint32_t lane) {
      for (std::uint32_t k = lane; k < lengths_.size(); k += kLanes) {
        lengths_[k] = k < LiteralAlphabet::kSize ? LiteralAlphabet::fixed_length(k)
                                                 : DistanceAlphabet::kFixedLength;
      }
    });
    return build(team, LiteralAlphabet::kSize, DistanceAlphabet::kSize);
  }

  // Reads the header that starts at `bit`, in the stage's first word. Returns its size in bits, or
  // 0 if it is damaged.
  template <class Team>
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t read_dynamic(const Team& team,
                                                            const StagedInput& stage,
                                                            std::uint32_t bit) {
    const std::uint32_t counts = team.ask(0, [&] { return stage.peek(bit); });
    const std::uint32_t literal_count = 257 + low_bits(counts, 5);
    const std::uint32_t distance_count = 1 + low_bits(counts >> 5, 5);
    const std::uint32_t listed_count = 4 + low_bits(counts >> 10, 4);
    if (literal_count > LiteralAlphabet::kValidSize) return 0;
    if (distance_count > DistanceAlphabet::kValidSize) return 0;

    const std::uint32_t list = bit + 14;
    team.each([&](std::uint32_t place) {
      if (place >= HeaderAlphabet::kSize) return;
      const std::uint32_t length = place < listed_count ? stage.peek(list + 3 * place) % 8 : 0;
      lengths_[HeaderAlphabet::listed_at(place)] = static_cast<std::uint8_t>(length);
    });
    if (!header_.build(team, lengths_.data(), HeaderAlphabet::kSize)) return 0;

    const std::uint32_t end = team.ask(0, [&] {
      return read_lengths(stage, list + 3 * listed_count, literal_count + distance_count);
    });
    return end != 0 && build(team, literal_count, distance_count) ? end - bit : 0;
  }

 private:
  static constexpr std::uint32_t kMaxLengths = LiteralAlphabet::kSize + DistanceAlphabet::kSize;
  static_assert(128 + 7 * kMaxLengths < kLanes * kSegmentBits, "a header must fit in the stage");

  // Returns the bit after the lengths, or 0 if they are damaged.
  H5SLAB_TEAM_CODE std::uint32_t read_lengths(const StagedInput& stage, std::uint32_t bit,
                                              std::uint32_t count) {
    for (std::uint32_t k = 0; k < count;) {
      const std::uint32_t bits = stage.peek(bit);
      const Symbol symbol = header_.look_up(bits);  // Its table holds even the longest codewords.
      bit += symbol.nbits();
      if (symbol.is(Symbol::Kind::literal)) {
        lengths_[k++] = static_cast<std::uint8_t>(symbol.base());
        continue;
      }
      const bool repeats = symbol.base() >= HeaderAlphabet::kRepeats;
      const std::uint32_t end = k + symbol.value(bits) % HeaderAlphabet::kRepeats;
      if (end > count || (repeats && k == 0)) return 0;
      const std::uint8_t length = repeats ? lengths_[k - 1] : 0;
      H5SLAB_UNROLL(1)
      while (k < end) lengths_[k++] = length;
    }
    return bit;
  }

  template <class Team>
  H5SLAB_TEAM_CODE bool build(const Team& team, std::uint32_t literal_count,
                              std::uint32_t distance_count) {
    return literals_.build(team, lengths_.data(), literal_count) &&
           distances_.build(team, lengths_.data() + literal_count, distance_count);
  }

  HuffmanCode<LiteralAlphabet> literals_;
  HuffmanCode<DistanceAlphabet> distances_;
  HuffmanCode<HeaderAlphabet> header_;
  std::array<std::uint8_t, kMaxLengths> lengths_;
};

}  // namespace slab::inflation
