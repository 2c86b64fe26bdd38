#include "codec/codec.hpp"

#include "base/error.hpp"

namespace slab {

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
