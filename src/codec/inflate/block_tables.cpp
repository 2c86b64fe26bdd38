// RFC 1951 gives the fixed codes in section 3.2.6, and the header of a dynamic block in 3.2.7.

#include "codec/inflate/block_tables.hpp"

namespace slab::interleaved {
namespace {

// An entry for the code in which a header spells the lengths of the other two.
struct HeaderEntry {
  Byte nbits;
  Byte symbol;

  static HeaderEntry none() { return {}; }
  static HeaderEntry of(std::uint32_t symbol, std::uint32_t nbits) {
    return {static_cast<Byte>(nbits), static_cast<Byte>(symbol)};
  }
};

constexpr std::uint32_t kHeaderBits = 7;
using HeaderTable = std::array<HeaderEntry, 1 << kHeaderBits>;

H5SLAB_INFLATE_STEP bool read_header_code(BitInput& in, HeaderTable& table) {
  static constexpr std::array<Byte, 19> kPlaceOfSymbol = {3, 17, 15, 13, 11, 9,  7, 5, 4, 6,
                                                          8, 10, 12, 14, 16, 18, 0, 1, 2};
  const auto count = static_cast<std::uint32_t>(4 + in.take(4));
  const std::uint64_t lengths = in.take(3 * count);
  CanonicalCode<kPlaceOfSymbol.size()> code;
  code.clear();
  for (std::uint32_t symbol = 0; symbol < kPlaceOfSymbol.size(); ++symbol) {
    code.add(symbol, lengths >> 3 * kPlaceOfSymbol[symbol] & 7);
  }
  if (code.finish() != Coverage::complete) return false;
  code.fill<kHeaderBits>(table.data());
  return true;
}

}  // namespace

H5SLAB_INFLATE_ROUTINE void BlockTables::use_fixed_codes() {
  if (has_fixed_codes_) return;
  token_code_.clear();
  distance_code_.clear();
  std::uint32_t symbol = 0;
  for (const auto& [end, nbits] : {std::pair{144U, 8U}, {256U, 9U}, {280U, 7U}, {288U, 8U}}) {
    for (; symbol < end; ++symbol) token_code_.add(symbol, nbits);
  }
  for (symbol = 0; symbol < 32; ++symbol) distance_code_.add(symbol, 5);
  has_fixed_codes_ = fill_tables();
}

H5SLAB_INFLATE_ROUTINE bool BlockTables::read_codes(BitInput& in) {
  has_fixed_codes_ = false;
  return read_lengths(in) && fill_tables();
}

H5SLAB_INFLATE_ROUTINE bool BlockTables::read_lengths(BitInput& input) {
  BitInput in = input;  // A copy can stay in registers.
  const auto token_count = static_cast<std::uint32_t>(257 + in.take(5));
  const auto distance_count = static_cast<std::uint32_t>(1 + in.take(5));
  HeaderTable table;
  if (token_count > 286 || distance_count > 30 || !read_header_code(in, table)) return false;

  token_code_.clear();
  distance_code_.clear();
  const std::uint32_t count = token_count + distance_count;
  std::uint32_t done = 0;
  std::uint32_t length = 0;
  bool has_end = false;
  const auto add_length = [&] {
    if (done < token_count) {
      token_code_.add(done, length);
    } else {
      distance_code_.add(done - token_count, length);
    }
    if (done++ == kEndOfBlock) has_end = length != 0;
  };
  while (done < count) {
    const HeaderEntry entry = table[in.peek() % table.size()];
    in.position += entry.nbits;
    if (entry.symbol < 16) {
      length = entry.symbol;
      add_length();
    } else if (entry.symbol == 16) {
      const std::uint64_t end = done + 3 + in.take(2);
      if (done == 0 || end > count) return false;
      while (done < end) add_length();
    } else {
      length = 0;
      done += static_cast<std::uint32_t>(entry.symbol == 17 ? 3 + in.take(3) : 11 + in.take(7));
    }
  }
  input = in;
  return done == count && has_end;
}

H5SLAB_INFLATE_ROUTINE bool BlockTables::fill_tables() {
  if (token_code_.finish() == Coverage::damaged) return false;
  if (distance_code_.finish() == Coverage::damaged) return false;
  token_code_.fill<kTokenBits>(tokens_.data());
  distance_code_.fill<kDistanceBits>(distances_.data());
  enter_matches();
  return true;
}

H5SLAB_INFLATE_ROUTINE void BlockTables::enter_matches() {
  constexpr std::uint32_t kEntryCount = 1 << kTokenBits;
  std::uint32_t match_entries = 0;
  for (std::uint32_t nbits = 1; nbits <= kTokenBits; ++nbits) {
    const std::span<const std::uint16_t> symbols = token_code_.symbols_of(nbits);
    for (std::size_t i = symbols.size(); i-- > 0 && symbols[i] > kEndOfBlock;) {
      match_entries += kEntryCount >> nbits;
      const auto [base, extra_nbits] = kLengthRanges[symbols[i] - kEndOfBlock];
      if (extra_nbits == 0 || base > kVectorNbytes || nbits + extra_nbits > kTokenBits) continue;
      const std::uint32_t index = token_code_.index_of(nbits, i);
      for (std::uint32_t rest = 0; rest < kEntryCount >> nbits; ++rest) {
        const auto length = static_cast<std::uint32_t>(base + low_bits(rest, extra_nbits));
        if (length > kVectorNbytes) continue;
        tokens_[index | rest << nbits] = TokenEntry::short_match(length, nbits + extra_nbits);
      }
    }
  }
  matches_ = match_entries < kEntryCount / 4 ? Matches::some : Matches::many;
  if (match_entries <= kEntryCount / 50) matches_ = Matches::rare;
}

}  // namespace slab::interleaved
