#pragma once

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

// The bytes of a file from `begin` up to `end`, which is not one of them.
struct ByteRange {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] ByteRange within(ByteRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

// Copies what `top`, which belongs at `top_offset` of a file, has in common with `bytes`, which
// were read from `offset`.
inline void overlay(std::uint64_t top_offset, Bytes top, std::uint64_t offset, MutableBytes bytes) {
  const ByteRange shared =
      ByteRange{offset, offset + bytes.size()}.within({top_offset, top_offset + top.size()});
  if (shared.empty()) return;
  std::copy_n(&top[shared.begin - top_offset], shared.size(), &bytes[shared.begin - offset]);
}

}  // namespace slab
