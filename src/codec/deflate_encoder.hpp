#pragma once

#include "base/bytes.hpp"

namespace slab {

// Returns a zlib stream (RFC 1950) in a prefix of `out`, which has room for compressor_bound().
Bytes deflate_chunk(int level, Bytes in, MutableBytes out);

}  // namespace slab
