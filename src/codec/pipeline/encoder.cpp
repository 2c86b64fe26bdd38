#include "codec/pipeline/encoder.hpp"

#include <algorithm>

#include "codec/known_filters.hpp"
#include "codec/pipeline/lossy_filters.hpp"

namespace slab {
namespace {

bool is_idle(const Codec* codec, const Filter& filter) {
  return codec != nullptr && codec->does_nothing != nullptr && codec->does_nothing(filter);
}

}  // namespace

bool can_encode(const Pipeline& pipeline) {
  return std::ranges::all_of(pipeline.filters(), [](const Filter& filter) {
    const Codec* codec = find_codec(filter);
    return is_idle(codec, filter) || (codec != nullptr && codec->encode != nullptr);
  });
}

EncodedChunk encode_chunk(const Pipeline& pipeline, const NumberFormat& format, Bytes chunk,
                          CodecScratch& scratch) {
  EncodedChunk result{chunk, 0};
  std::size_t turn = 0;
  for (std::size_t i = 0; i < pipeline.filters().size(); ++i) {
    const Filter& filter = pipeline.filters()[i];
    const Codec* codec = find_codec(filter);
    if (is_idle(codec, filter)) continue;
    Bytes encoded;
    if (codec != nullptr && codec->encode != nullptr &&
        (!is_lossy(filter) || (turn == 0 && suits_own_encoder(filter, format, chunk)))) {
      const std::uint64_t room = codec->encoded_bound(filter, result.bytes.size());
      encoded = codec->encode(filter, result.bytes, scratch[turn % 2].reset(room));
    }
    if (encoded.empty()) {
      result.skipped_filters |= 1U << i;
    } else {
      result.bytes = encoded;
      ++turn;
    }
  }
  return result;
}

}  // namespace slab
