#include "codec/encoder.hpp"

#include <algorithm>

namespace slab {

bool can_encode(const Pipeline& pipeline) {
  return std::ranges::all_of(pipeline.filters(), [](const Filter& filter) {
    const Codec* codec = find_codec(filter);
    return codec != nullptr && codec->encode != nullptr;
  });
}

Bytes encode_chunk(const Pipeline& pipeline, Bytes chunk, CodecScratch& scratch) {
  for (std::size_t turn = 0; const Filter& filter : pipeline.filters()) {
    const Codec& codec = *find_codec(filter);
    chunk = codec.encode(filter, chunk,
                         scratch[turn++ % 2].reset(codec.encoded_bound(filter, chunk.size())));
  }
  return chunk;
}

}  // namespace slab
