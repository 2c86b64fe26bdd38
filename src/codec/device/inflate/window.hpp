// The window is the next 4 KiB of output, which lanes fill with tokens in any order and then turn
// into bytes.
//
// A match may copy from a match that copies from another, thousands deep. To undo such chains in a
// fixed number of steps, each byte has a cell that holds either its value or the place that it is
// copied from. A cell that points at another cell takes over that cell's content. With strips of 4
// cells, the literals a and b and a match of length 6 at distance 2 become:
//
//     as put             a b 2 . | . . . .     a match is its distance, in its first cell
//     within strips      a b a b | 2 3 2 3     places: a lane goes through each strip in order
//     within groups      a b a b | a b a b     a warp goes through each group, a strip at a time
//
// What is left points before its own group. The groups are written out in order, so those bytes
// can be read from the output.
#pragma once

#include "codec/device/inflate/checksums.hpp"

namespace slab::inflation {

class Window {
  static constexpr std::uint32_t kStripSize = 32;
  static constexpr std::uint32_t kGroupSize = kStripSize * 32;

 public:
  static constexpr std::uint32_t kSize = kLanes * kStripSize;

  template <class Team>
  H5SLAB_TEAM_CODE void clear(const Team& team) {
    team.each([&](std::uint32_t lane) {
      H5SLAB_UNROLL(1)
      for (std::uint32_t k = lane; k < cells_.size(); k += kLanes) cells_[k] = kEmpty;
      last_tokens_[kReach + lane] = kEmpty;
    });
  }

  H5SLAB_TEAM_CODE void put_literal(std::uint32_t place, std::uint32_t byte) {
    cell(place) = static_cast<Cell>(kLiteral | byte);
  }

  // The match lasts until the next token, which may be in the next window. The caller checks,
  // before the flush, that the distance stays within the output.
  H5SLAB_TEAM_CODE void put_match(std::uint32_t place, std::uint32_t distance) {
    cell(place) = static_cast<Cell>(distance);
  }

  // Writes the first `nbytes` places, which must all have been put, at `out + offset`, and adds
  // them to the checksum. That leaves the window clear if it was full.
  template <class Team>
  H5SLAB_TEAM_CODE void flush(const Team& team, Byte* out, std::uint32_t offset,
                              std::uint32_t nbytes, PerLane<Team, AdlerPart>& adler) {
    if (nbytes < kSize) team.each([&](std::uint32_t lane) { pad(nbytes + lane); });
    const bool is_all_literals = team.all([&](std::uint32_t strip) { return survey_strip(strip); });
    if (!is_all_literals) resolve(team);
    H5SLAB_UNROLL(1)
    for (std::uint32_t group = 0; group < nbytes; group += kGroupSize) {
      team.each([&](std::uint32_t lane) {
        const std::uint32_t place = group + lane * kShareSize;
        const Share bytes = take_share(out + offset, place);
        adler[lane].add(offset + place, bytes);
        if (place < nbytes) write_share(bytes, out + offset + place, nbytes - place);
      });
    }
  }

 private:
  // A cell holds kLiteral plus a byte; or else a distance or nothing, until its strip is resolved;
  // and then kOrigin plus a place, which may lie before the window.
  using Cell = std::uint16_t;
  static constexpr Cell kEmpty = 0;
  static constexpr std::uint32_t kLiteral = 0xff00;
  static constexpr std::uint32_t kOrigin = 32768;
  static_assert(kOrigin + kSize <= kLiteral);

  // The longest match ends at most this many strips after the one in which it starts.
  static constexpr std::uint32_t kReach = 258 / kStripSize + 1;

  // A share is a lane's bytes of one group.
  static constexpr std::uint32_t kShareSize = kGroupSize / kLanes;
  using Share = std::array<std::uint32_t, kShareSize>;

  // A word of padding puts each strip in another bank of shared memory.
  static constexpr std::uint32_t kStripPitch = kStripSize + 2;

  H5SLAB_TEAM_CODE static std::uint32_t slot_of(std::uint32_t place) {
    return place + place / kStripSize * (kStripPitch - kStripSize);
  }
  H5SLAB_TEAM_CODE Cell& cell(std::uint32_t place) { return cells_[slot_of(place)]; }

  // Ends the last match, with zeros because they add nothing to the checksum.
  H5SLAB_TEAM_CODE void pad(std::uint32_t first) {
    H5SLAB_UNROLL(1)
    for (std::uint32_t place = first; place < kSize; place += kLanes) put_literal(place, 0);
  }

  // Notes the strip's last token, and tells whether it holds only literals.
  H5SLAB_TEAM_CODE bool survey_strip(std::uint32_t strip) {
    const Cell* const cells = &cells_[strip * kStripPitch];
    std::uint32_t last_pair = 0;
    std::uint32_t common_bits = ~0U;
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kStripSize; k += 2) {
      const std::uint32_t pair = load_aligned(reinterpret_cast<const Byte*>(cells + k));
      if (pair != 0) last_pair = pair;
      common_bits &= pair;
    }
    Cell& noted = last_tokens_[kReach + strip];
    if (kReach + strip >= kLanes) last_tokens_[kReach + strip - kLanes] = noted;
    noted = static_cast<Cell>(last_pair >> 16 != kEmpty ? last_pair >> 16 : last_pair);
    return (common_bits & common_bits >> 16 & kLiteral) == kLiteral;
  }

  template <class Team>
  H5SLAB_TEAM_CODE void resolve(const Team& team) {
    team.each([&](std::uint32_t strip) { resolve_strip(strip); });
    H5SLAB_UNROLL()
    for (std::uint32_t strip = 1; strip < kGroupSize / kStripSize; ++strip) {
      team.each([&](std::uint32_t lane) {
        resolve_in_group(lane / kStripSize, strip, lane % kStripSize);
      });
    }
  }

  [[nodiscard]] H5SLAB_TEAM_CODE Cell token_before(std::uint32_t strip) const {
    Cell token = kEmpty;
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kReach; ++k) {
      if (last_tokens_[strip + k] != kEmpty) token = last_tokens_[strip + k];
    }
    return token;
  }

  H5SLAB_TEAM_CODE void resolve_strip(std::uint32_t strip) {
    Cell* const cells = &cells_[strip * kStripPitch];
    std::uint32_t token = token_before(strip);
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kStripSize; ++k) {
      const std::uint32_t own = cells[k];
      token = own != kEmpty ? own : token;
      std::uint32_t content = kOrigin + strip * kStripSize + k - token;
      if (token <= k) content = *(cells + k - token);
      if (token < kLiteral) cells[k] = static_cast<Cell>(content);
    }
  }

  H5SLAB_TEAM_CODE void resolve_in_group(std::uint32_t group, std::uint32_t strip,
                                         std::uint32_t k) {
    Cell* const cells = &cells_[group * slot_of(kGroupSize)];
    Cell& own = cells[strip * kStripPitch + k];
    // Literals come out too large, and so do places before the group, by wrapping around.
    const std::uint32_t source = own - kOrigin - group * kGroupSize;
    if (source < kGroupSize) own = cells[slot_of(source)];
  }

  // `written` is where the window starts in the output.
  H5SLAB_TEAM_CODE Share take_share(const Byte* written, std::uint32_t place) {
    Cell* const cells = &cell(place);
    Share bytes;
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kShareSize; ++k) {
      const std::uint32_t content = cells[k];
      bytes[k] = content >= kLiteral ? content % 256 : written[std::ptrdiff_t{content} - kOrigin];
    }
    H5SLAB_UNROLL()
    for (std::uint32_t k = 0; k < kShareSize; ++k) cells[k] = kEmpty;
    return bytes;
  }

  H5SLAB_TEAM_CODE static void write_share(const Share& bytes, Byte* to, std::uint32_t room) {
    if (room >= kShareSize) {
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < kShareSize; k += 4) {
        store_aligned(to + k, pack_bytes(&bytes[k]));
      }
    } else {
      H5SLAB_UNROLL()
      for (std::uint32_t k = 0; k < kShareSize; ++k) {
        if (k < room) to[k] = static_cast<Byte>(bytes[k]);
      }
    }
  }

  alignas(4) std::array<Cell, kLanes * kStripPitch> cells_;

  // These are the last tokens of the last strips of the previous window, and then of each strip of
  // this one.
  std::array<Cell, kReach + kLanes> last_tokens_;
};

}  // namespace slab::inflation
