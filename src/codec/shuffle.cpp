// Filter 2: byte 0 of every element, then byte 1, and so on. Bytes after the last whole element
// stay where they are. When shuffle is the last filter to undo, the gather undoes it instead.

#include <algorithm>

#include "base/error.hpp"
#include "codec/codec.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

Bytes decode_shuffle(const Filter& filter, Bytes in, MutableBytes out) {
  if (filter.parameters.size() != 1 || filter.parameters[0] == 0) {
    fail(Cause::corrupt, "expected one parameter, a positive element size");
  }
  if (in.size() > out.size()) fail_too_long(out);
  const Index size = filter.parameters[0];
  const Index count = std::ssize(in) / size;
  if (count > 0) gather({in.data(), 1, count}, {out.data(), size}, count, size);
  std::ranges::copy(in.subspan(count * size), out.begin() + count * size);
  return out.first(in.size());
}

}  // namespace

constinit const Codec kShuffle{
    .name = "shuffle",
    .encoded_bound = [](const Filter&, std::uint64_t nbytes) { return nbytes; },
    .decode = decode_shuffle,
    .max_expansion = 1};

}  // namespace slab
