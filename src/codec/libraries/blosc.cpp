// Filter 32001 stores one buffer of c-blosc 1 (blosc.h), whose header says how it was shuffled and
// compressed. Its parameters are those of blosc_filter.c in Blosc/hdf5-blosc.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_BLOSC

#include <blosc.h>

#include <algorithm>

#include "base/error.hpp"
#include "codec/blosc_settings.hpp"

namespace slab {
namespace {

std::uint64_t blosc_decoded_nbytes(const Filter& /*filter*/, Bytes in) {
  if (in.size() < BLOSC_MIN_HEADER_LENGTH) fail_damaged_stream();
  std::size_t decoded_nbytes = 0;
  std::size_t stored_nbytes = 0;
  std::size_t block_nbytes = 0;
  blosc_cbuffer_sizes(in.data(), &decoded_nbytes, &stored_nbytes, &block_nbytes);
  if (stored_nbytes > in.size() ||
      blosc_cbuffer_validate(in.data(), stored_nbytes, &decoded_nbytes) != 0) {
    fail_damaged_stream();
  }
  return decoded_nbytes;
}

Bytes decode_blosc(const Filter& filter, Bytes in, MutableBytes out) {
  const std::size_t decoded_nbytes = blosc_decoded_nbytes(filter, in);
  if (decoded_nbytes > out.size()) fail_too_long(out);
  const int produced = blosc_decompress_ctx(in.data(), out.data(), decoded_nbytes, 1);
  if (std::cmp_not_equal(produced, decoded_nbytes)) fail_damaged_stream();
  return out.first(decoded_nbytes);
}

// Returns null if this c-blosc lacks the compressor.
const char* blosc_compressor_name(const BloscSettings& settings) {
  const char* name = nullptr;
  const int code = blosc_compcode_to_compname(static_cast<int>(settings.compressor), &name);
  return code >= 0 ? name : nullptr;
}

bool suit_blosc(const BloscSettings& settings) {
  return settings.level <= BloscSettings::kMostLevel && settings.shuffle <= BLOSC_BITSHUFFLE;
}

// As with the plugin, a chunk that would grow skips the filter. So does one that would keep its
// size, since libhdf5 would not record it if the plugin later skipped the filter in that place.
Bytes encode_blosc(const Filter& filter, Bytes in, MutableBytes out) {
  const BloscSettings settings(filter);
  if (!suit_blosc(settings) || in.size() <= BLOSC_MAX_OVERHEAD ||
      in.size() > BLOSC_MAX_BUFFERSIZE) {
    return {};
  }
  const int produced = blosc_compress_ctx(
      static_cast<int>(settings.level), static_cast<int>(settings.shuffle),
      std::clamp(settings.item_nbytes, 1U, BLOSC_MAX_TYPESIZE + 1U), in.size(), in.data(),
      out.data(), in.size() - 1, blosc_compressor_name(settings), 0, 1);
  return out.first(std::max(produced, 0));
}

FilterParameters complete_blosc(const Filter& given, const ChunkDescription& chunk) {
  constexpr std::uint32_t kFilterVersion = 2;
  if (!suit_blosc(BloscSettings(given))) {
    fail(Cause::bad_argument, "Blosc takes a level from 0 to 9, and a shuffle of 0, 1 or 2");
  }
  FilterParameters stored{kFilterVersion, BLOSC_VERSION_FORMAT,
                          chunk.item_nbytes <= BLOSC_MAX_TYPESIZE ? chunk.item_nbytes : 1,
                          static_cast<std::uint32_t>(chunk.nbytes)};
  for (std::size_t i = stored.size(); i < given.parameters.size(); ++i) {
    stored.push_back(given.parameters[i]);
  }
  return stored;
}

bool blosc_has_compressor(const Filter& filter) {
  return blosc_compressor_name(BloscSettings(filter)) != nullptr;
}

}  // namespace

constinit const Codec kBlosc{.encoded_bound = compressor_bound,
                             .decode = decode_blosc,
                             .encode = encode_blosc,
                             .decoded_nbytes = blosc_decoded_nbytes,
                             .complete = complete_blosc,
                             .supports = blosc_has_compressor};

}  // namespace slab

#else

constinit const slab::Codec slab::kBlosc{};

#endif
