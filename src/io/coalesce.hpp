// Coalescing decides which of the ranges that a reader wants share one read. It does no I/O.
//
// With gaps of up to 8 bytes and reads of up to 100, the ranges 0-40, 44-90, 95-130 and 200-210
// become the reads 0-90, 95-130 and 200-210.
#pragma once

#include <algorithm>
#include <concepts>
#include <span>

#include "io/byte_source.hpp"

namespace slab {

struct WantedRange {
  ByteRange bytes{};

  // Only ranges of one kind share a read.
  std::uint8_t kind = 0;

  // The range is best read straight to where it is needed. It starts a read that serves no other,
  // unless it interleaves with the read before.
  bool prefers_own_read = false;

  // Only some of its bytes are needed, so other ranges may overlap it. To spare fetching those
  // bytes twice, it may stretch a read that it overlaps to twice the profile's length.
  bool may_interleave = false;
};

// Divides `wanted`, which is sorted by `bytes.begin`, into stretches that one read each serves.
// Calls visit(read, served) for them in order, where `read` is the least range that covers
// `served`. A range is never split, so a long one gives a read that exceeds the profile's length.
template <std::derived_from<WantedRange> Wanted, class Visit>
void coalesce(std::span<const Wanted> wanted, const SourceProfile& profile, const Visit& visit) {
  while (!wanted.empty()) {
    const WantedRange& first = wanted[0];
    ByteRange read = first.bytes;
    const auto can_join = [&](const WantedRange& next) {
      const bool interleaves = next.may_interleave && next.bytes.begin < read.end;
      const std::uint64_t gap = next.bytes.begin - std::min(next.bytes.begin, read.end);
      const std::uint64_t longest = (interleaves ? 2 : 1) * profile.max_joined_nbytes;
      return next.kind == first.kind && gap <= profile.max_gap_nbytes &&
             (next.bytes.end <= read.end || next.bytes.end - read.begin <= longest) &&
             (interleaves || !next.prefers_own_read);
    };
    std::size_t count = 1;
    for (; !first.prefers_own_read && count < wanted.size() && can_join(wanted[count]); ++count) {
      read.end = std::max(read.end, wanted[count].bytes.end);
    }
    visit(read, wanted.first(count));
    wanted = wanted.subspan(count);
  }
}

}  // namespace slab
