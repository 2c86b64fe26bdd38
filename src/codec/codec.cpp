#include "codec/codec.hpp"

#include <utility>

#include "base/arithmetic.hpp"
#include "base/error.hpp"

namespace slab {

Bytes unpack_all(const Unpacker& unpacker, MutableBytes out) {
  const Index nbytes = saturating_multiply(unpacker.count(), unpacker.element_nbytes());
  if (std::cmp_greater(nbytes, out.size())) fail_too_long(out);
  const Loop all{unpacker.count(), 1, 1, nullptr};
  unpacker.unpack({.chunk_offset = 0, .memory_offset = 0, .loops = {&all, 1}}, out.data());
  return out.first(nbytes);
}

void fail_to_encode() {
  fail(Cause::limit, "the compressor cannot take a chunk of this size");
}

void fail_damaged_stream() {
  fail(Cause::corrupt, "the stream is damaged or its checksum is wrong");
}

void fail_too_long(MutableBytes out) {
  fail(Cause::corrupt, "expected at most {} bytes, found more", out.size());
}

}  // namespace slab
