// Filter 2 stores byte 0 of every element, then byte 1, and so on. Bytes after the last whole
// element stay where they are. When shuffle is the last filter to undo, the gather undoes it
// instead. The format specification only names the filter, so we follow libhdf5's H5Zshuffle.c.

#include <algorithm>

#include "base/error.hpp"
#include "codec/known_filters.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

Index element_nbytes_of(const Filter& filter) {
  if (filter.parameters.size() != 1 || filter.parameters[0] == 0) {
    fail(Cause::corrupt, "expected one parameter, a positive element size");
  }
  return filter.parameters[0];
}

Bytes encode_shuffle(const Filter& filter, Bytes in, MutableBytes out) {
  // libhdf5 records no size for strings and lists, and their chunks skip the filter.
  if (filter.parameters.empty() && filter.is_optional) return {};
  const Index size = element_nbytes_of(filter);
  const Index count = std::ssize(in) / size;
  split_into_planes(in.data(), out.data(), count, size);
  std::ranges::copy(in.subspan(count * size), out.begin() + count * size);
  return out.first(in.size());
}

Bytes decode_shuffle(const Filter& filter, Bytes in, MutableBytes out) {
  const Index size = element_nbytes_of(filter);
  if (in.size() > out.size()) fail_too_long(out);
  const Index count = std::ssize(in) / size;
  if (count > 0) gather({in.data(), 1, count}, {out.data(), size}, count, size);
  std::ranges::copy(in.subspan(count * size), out.begin() + count * size);
  return out.first(in.size());
}

}  // namespace

constinit const Codec kShuffle{
    .encoded_bound = [](const Filter&, std::uint64_t nbytes) { return nbytes; },
    .decode = decode_shuffle,
    .max_expansion = 1,
    .encode = encode_shuffle};

}  // namespace slab
