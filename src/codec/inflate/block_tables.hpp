#pragma once

#include "codec/inflate/bit_input.hpp"
#include "codec/inflate/canonical_code.hpp"
#include "codec/inflate/entries.hpp"

namespace slab::interleaved {

// This says how common matches are in a block, judged by the lengths of their codewords.
enum class Matches : std::uint8_t { rare, some, many };

// The codes of one block. The tables are small, since those of all streams share the first-level
// cache. Longer codewords are looked up in the codes.
class BlockTables {
 public:
  static constexpr std::uint32_t kTokenBits = 10;
  static constexpr std::uint32_t kDistanceBits = 8;

  H5SLAB_INFLATE_ROUTINE void use_fixed_codes();

  // Reads a dynamic block's header. Returns false where zlib would refuse it.
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool read_codes(BitInput& in);

  [[nodiscard]] Matches matches() const { return matches_; }

  // A vector can be read from any byte of the entry.
  [[nodiscard]] const TokenEntry& token(std::uint64_t bits) const {
    return tokens_[bits % (1 << kTokenBits)];
  }
  [[nodiscard]] DistanceEntry distance(std::uint64_t bits) const {
    return distances_[bits % (1 << kDistanceBits)];
  }

  // These two are for bits that have no entry. They return none() if there is no codeword either.
  [[nodiscard]] TokenEntry long_token(std::uint64_t bits) const {
    const auto found = token_code_.find_long(bits, kTokenBits);
    return found ? TokenEntry::of(found->symbol, found->nbits) : TokenEntry::none();
  }
  [[nodiscard]] DistanceEntry long_distance(std::uint64_t bits) const {
    const auto found = distance_code_.find_long(bits, kDistanceBits);
    return found ? DistanceEntry::of(found->symbol, found->nbits) : DistanceEntry::none();
  }

 private:
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool read_lengths(BitInput& input);
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool fill_tables();

  // Enters short lengths together with their extra bits, and judges how common matches are.
  H5SLAB_INFLATE_ROUTINE void enter_matches();

  Matches matches_;
  bool has_fixed_codes_ = false;
  std::array<TokenEntry, (1 << kTokenBits) + kVectorNbytes / sizeof(TokenEntry)> tokens_;
  std::array<DistanceEntry, 1 << kDistanceBits> distances_;
  CanonicalCode<288> token_code_;
  CanonicalCode<32> distance_code_;
};

}  // namespace slab::interleaved
