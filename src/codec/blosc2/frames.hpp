// A frame of c-blosc2 (README_CFRAME_FORMAT.rst) holds a header, compressed chunks of its own, and
// their index. If it has the metalayer "b2nd" (README_B2ND_FORMAT.rst), it is an n-dimensional
// array, whose chunks are made of n-dimensional blocks. Both are padded at the array's edges.
//
// This folder stands apart because blosc2.h and blosc.h cannot be included in one unit.
#pragma once

#ifdef H5SLAB_WITH_BLOSC2

#include <b2nd.h>
#include <blosc2.h>

#include <memory>

#include "codec/blosc_settings.hpp"

namespace slab {

// All functions here need the library to have been initialised. `shape` is that of the dataset's
// chunks, or empty if the filter's parameters do not give it.

// Returns the most bytes that the frame can decode to.
std::uint64_t frame_decoded_bound(Bytes frame);

// Returns whether the frame's header names a codec or a filter that is one of Blosc2's own plugins.
bool frame_needs_plugin(Bytes frame);

// Has the contract of Codec::decode.
Bytes read_frame(Bytes frame, std::span<const std::uint32_t> shape, MutableBytes out);

// Has the contract of Codec::encode. `block_nbytes` may be 0, for a default.
Bytes write_frame(const BloscSettings& settings, std::span<const std::uint32_t> shape,
                  std::uint32_t block_nbytes, Bytes in, MutableBytes out);

struct Blosc2Release {
  void operator()(blosc2_schunk* chunks) const { blosc2_schunk_free(chunks); }
  void operator()(b2nd_array_t* array) const { b2nd_free(array); }
  void operator()(b2nd_context_t* context) const { b2nd_free_ctx(context); }
  void operator()(Byte* bytes) const { std::free(bytes); }
};

template <class T>
using Blosc2Owned = std::unique_ptr<T, Blosc2Release>;

}  // namespace slab

#endif
