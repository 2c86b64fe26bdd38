#include "format/checksum.hpp"

#include <algorithm>
#include <array>

#include "base/fuzzing.hpp"

namespace slab {

std::uint32_t lookup3(Bytes data) {
  constexpr std::size_t kGroup = 12;
  std::array<std::uint32_t, 3> state{};
  state.fill(0xdeadbeef + static_cast<std::uint32_t>(data.size()));
  if (data.empty()) return state[2];
  const auto absorb = [&](const Byte* group) {
    for (std::size_t i = 0; i < 3; ++i) state[i] += load<std::uint32_t>(group + 4 * i);
  };

  // Both kinds of round rotate through the three words.
  for (; data.size() > kGroup; data = data.subspan(kGroup)) {
    absorb(data.data());
    constexpr std::array kMixRotations{4, 6, 8, 16, 19, 4};
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kMixRotations.size(); ++i) {
      std::uint32_t& previous = state[(i + 2) % 3];
      state[i % 3] = (state[i % 3] - previous) ^ std::rotl(previous, kMixRotations[i]);
      previous += state[(i + 1) % 3];
    }
  }
  std::array<Byte, kGroup> last{};
  std::ranges::copy(data, last.begin());
  absorb(last.data());
  constexpr std::array kFinalRotations{14, 11, 25, 16, 4, 14, 24};
  for (std::size_t i = 0; i < kFinalRotations.size(); ++i) {
    const std::uint32_t previous = state[(i + 1) % 3];
    std::uint32_t& word = state[(i + 2) % 3];
    word = (word ^ previous) - std::rotl(previous, kFinalRotations[i]);
  }
  return state[2];
}

void verify_checksum(const Block& block, Bytes covered, std::uint32_t stored) {
  if (kIsFuzzing) return;
  const std::uint32_t computed = lookup3(covered);
  if (computed != stored) {
    block.reject("expected the checksum {:#010x}, found {:#010x}", stored, computed);
  }
}

void verify_trailing_checksum(const Block& block) {
  Cursor cursor(block);
  const Bytes covered =
      cursor.bytes(std::max(block.bytes.size(), kChecksumNbytes) - kChecksumNbytes);
  verify_checksum(block, covered, cursor.u32());
}

}  // namespace slab
