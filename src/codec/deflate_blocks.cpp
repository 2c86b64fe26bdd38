#include "codec/deflate_blocks.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace slab {
namespace {

constexpr std::size_t kEndOfBlock = 256;
constexpr std::size_t kLongestMatchSymbol = 285;
constexpr std::size_t kLongestMatch = 258;
constexpr std::size_t kMostSymbols = 286;

// Four codewords of this length fit in one put().
constexpr unsigned kMostCodeBits = 14;

// Returns the codeword lengths of a Huffman code. At least two symbols must occur.
std::vector<Byte> optimal_lengths(std::span<const std::uint64_t> counts) {
  std::vector<std::pair<std::uint64_t, std::size_t>> leaves;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] > 0) leaves.emplace_back(counts[symbol], symbol);
  }
  std::ranges::sort(leaves);

  // The leaves come first, and then the joins, which are made in the order of their weights.
  const std::size_t n = leaves.size();
  std::array<std::uint64_t, 2 * kMostSymbols> weight{};
  std::array<std::size_t, 2 * kMostSymbols> parent{};
  for (std::size_t i = 0; i < n; ++i) weight[i] = leaves[i].first;
  for (std::size_t join = n, leaf = 0, older = n; join < 2 * n - 1; ++join) {
    for (int side = 0; side < 2; ++side) {
      std::size_t& lightest =
          leaf < n && (older == join || weight[leaf] <= weight[older]) ? leaf : older;
      weight[join] += weight[lightest];
      parent[lightest++] = join;
    }
  }
  std::array<Byte, 2 * kMostSymbols> depth{};
  std::vector<Byte> lengths(counts.size());
  for (std::size_t node = 2 * n - 2; node-- > 0;) {
    depth[node] = depth[parent[node]] + 1;
    if (node < n) lengths[leaves[node].second] = depth[node];
  }
  return lengths;
}

// Evens the counts out until the code is short enough.
std::vector<Byte> limited_lengths(std::vector<std::uint64_t> counts, unsigned most_bits) {
  for (;;) {
    std::vector<Byte> lengths = optimal_lengths(counts);
    if (std::ranges::max(lengths) <= most_bits) return lengths;
    for (std::uint64_t& count : counts) count = (count + 1) / 2;
  }
}

std::vector<std::uint64_t> count_literals(Bytes bytes) {
  std::array<std::array<std::uint16_t, 256>, 4>
      by_turns{};  // So that equal neighbours do not wait.
  std::size_t i = 0;
  for (; i + 4 <= bytes.size(); i += 4) {
    for (std::size_t k = 0; k < 4; ++k) ++by_turns[k][bytes[i + k]];
  }
  for (; i < bytes.size(); ++i) ++by_turns[0][bytes[i]];
  std::vector<std::uint64_t> counts(kEndOfBlock + 1);
  for (const auto& part : by_turns) {
    std::ranges::transform(part, counts, counts.begin(), std::plus());
  }
  counts[kEndOfBlock] = 1;
  return counts;
}

}  // namespace

// A Code is canonical (RFC 1951, section 3.2.2), and keeps each word's first bit lowest.
struct DeflateBlocks::Code {
  Code(const std::vector<std::uint64_t>& counts, unsigned most_bits)
      : lengths(limited_lengths(counts, most_bits)) {
    std::array<unsigned, 16> next{};
    for (const Byte length : lengths) next[length + 1] += length > 0 ? 1 : 0;
    for (std::size_t length = 1; length < next.size(); ++length) {
      next[length] = (next[length] + next[length - 1]) << 1;
    }
    for (std::size_t symbol = 0; symbol < lengths.size(); ++symbol) {
      unsigned word = next[lengths[symbol]]++;
      for (int bit = 0; bit < lengths[symbol]; ++bit, word >>= 1) {
        words[symbol] = words[symbol] << 1 | (word & 1);
      }
    }
  }

  std::vector<Byte> lengths;
  std::array<unsigned, kMostSymbols> words{};
};

// Writes at most 56 bits.
inline void DeflateBlocks::put(std::uint64_t bits, unsigned count) {
  const unsigned used = position_ % 8;
  const std::uint64_t all = pending_ | bits << used;
  Byte* const place = &out_[position_ / 8];
  pending_ = all >> ((used + count) & ~7U);
  position_ += count;
  store(place, all);
}

void DeflateBlocks::put(const Code& code, std::size_t symbol) {
  put(code.words[symbol], code.lengths[symbol]);
}

// Writes the header of a dynamic block. Its distances are 1 and 2, with one bit each.
void DeflateBlocks::put_header(const Code& code) {
  constexpr std::array<Byte, 19> kOrder{16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                        11, 4,  12, 3, 13, 2, 14, 1, 15};
  std::vector<Byte> lengths = code.lengths;
  lengths.insert(lengths.end(), {1, 1});
  std::vector<std::uint64_t> counts(kOrder.size());
  for (const Byte length : lengths) ++counts[length];
  const Code of_lengths(counts, 7);

  put(0b100, 3);
  put(code.lengths.size() - 257, 5);
  put(2 - 1, 5);
  put(kOrder.size() - 4, 4);
  for (const Byte length : kOrder) put(of_lengths.lengths[length], 3);
  for (const Byte length : lengths) put(of_lengths, length);
}

void DeflateBlocks::put_stored(Bytes bytes) {
  put(0, 3);
  put(0, (8 - position_ % 8) % 8);
  put(bytes.size() | (~bytes.size() & 0xFFFF) << 16, 32);
  std::ranges::copy(bytes, &out_[position_ / 8]);
  position_ += 8 * bytes.size();
}

void DeflateBlocks::add_literals(Bytes bytes) {
  const std::vector<std::uint64_t> counts = count_literals(bytes);
  const Code code(counts, kMostCodeBits);
  DeflateBlocks coded = *this;
  coded.put_header(code);
  const std::uint64_t bits = std::inner_product(counts.begin(), counts.end(), code.lengths.begin(),
                                                coded.position_ - position_);
  if (bits >= 8 * bytes.size()) return put_stored(bytes);

  DeflateBlocks fast = coded;  // It stays in registers.
  const Byte* const lengths = code.lengths.data();
  for (; bytes.size() >= 4; bytes = bytes.subspan(4)) {
    std::uint64_t four = 0;
    unsigned count = 0;
    for (const Byte byte : bytes.first<4>()) {
      four |= std::uint64_t{code.words[byte]} << count;
      count += lengths[byte];
    }
    fast.put(four, count);
  }
  *this = fast;
  for (const Byte byte : bytes) put(code, byte);
  put(code, kEndOfBlock);
}

void DeflateBlocks::add_run(Byte value, std::size_t count) {
  std::vector<std::uint64_t> counts(kMostSymbols);
  counts[kLongestMatchSymbol] = (count - 1) / kLongestMatch;
  counts[value] = count - counts[kLongestMatchSymbol] * kLongestMatch;
  counts[kEndOfBlock] = 1;
  const Code code(counts, kMostCodeBits);
  put_header(code);
  for (std::uint64_t i = 0; i < counts[value]; ++i) put(code, value);
  for (std::uint64_t i = 0; i < counts[kLongestMatchSymbol]; ++i) {
    put(code, kLongestMatchSymbol);
    put(0, 1);
  }
  put(code, kEndOfBlock);
}

std::size_t DeflateBlocks::finish() {
  if (position_ % 8 != 0) put_stored({});
  return position_ / 8;
}

}  // namespace slab
