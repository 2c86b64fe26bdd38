#include "io/byte_source.hpp"

#include "base/error.hpp"

namespace slab {

void ByteSource::read(std::uint64_t offset, MutableBytes out) const {
  if (read_up_to(offset, out) != out.size()) {
    fail(Cause::truncated, "the file is truncated: expected {} bytes at offset {}, but it has {}",
         out.size(), offset, size());
  }
}

void ByteSource::read_many(std::span<const ByteRange> ranges, OnReady on_ready) const {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    on_ready(i, [&](MutableBytes out) { read(ranges[i].begin, out); });
  }
}

}  // namespace slab
