// Filter 32026 stores one frame, as blosc2_filter.c of Blosc/HDF5-Blosc2 writes it. Its parameters
// are a version, the size of a block, of an item and of a chunk, and the user's three settings. If
// a chunk has several axes, their number and lengths follow, and the frame holds an array.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_BLOSC2

#include "base/error.hpp"
#include "codec/blosc2/frames.hpp"

namespace slab {
namespace {

constexpr std::size_t kBlosc2BlockNbytes = 1;
constexpr std::size_t kBlosc2Rank = 7;

void initialise_blosc2() {
  [[maybe_unused]] static const bool is_done = (blosc2_init(), true);
}

// Returns no lengths unless the parameters hold a shape that the library can take.
std::span<const std::uint32_t> blosc2_shape_of(const Filter& filter) {
  const std::size_t rank = filter.parameter_or(kBlosc2Rank, 0);
  if (rank < 2 || rank > B2ND_MAX_DIM || filter.parameters.size() <= kBlosc2Rank + rank) return {};
  return std::span(filter.parameters).subspan(kBlosc2Rank + 1, rank);
}

Bytes decode_blosc2(const Filter& filter, Bytes in, MutableBytes out) {
  initialise_blosc2();
  return read_frame(in, blosc2_shape_of(filter), out);
}

// The plugin has no parameter for the precision to truncate to. It fails with that setting, and so
// its chunks skip the filter too.
Bytes encode_blosc2(const Filter& filter, Bytes in, MutableBytes out) {
  const BloscSettings settings(filter);
  if (settings.level > BloscSettings::kMostLevel || settings.shuffle == BLOSC_TRUNC_PREC) return {};
  initialise_blosc2();
  return write_frame(settings, blosc2_shape_of(filter), filter.parameter_or(kBlosc2BlockNbytes, 0),
                     in, out);
}

FilterParameters complete_blosc2(const Filter& given, const ChunkDescription& chunk) {
  constexpr std::uint32_t kVersion = 1;
  const BloscSettings settings(given);
  if (settings.level > BloscSettings::kMostLevel) {
    fail(Cause::bad_argument, "Blosc2 takes a level from 0 to 9, found {}", settings.level);
  }
  FilterParameters stored{kVersion,           given.parameter_or(kBlosc2BlockNbytes, 0),
                          chunk.item_nbytes,  static_cast<std::uint32_t>(chunk.nbytes),
                          settings.level,     settings.shuffle,
                          settings.compressor};
  if (chunk.shape.size() >= 2 && chunk.shape.size() <= B2ND_MAX_DIM) {
    stored.push_back(static_cast<std::uint32_t>(chunk.shape.size()));
    stored.insert(stored.end(), chunk.shape.begin(), chunk.shape.end());
  }
  return stored;
}

bool is_built_into_blosc2(const Filter& filter) {
  const BloscSettings settings(filter);
  const char* name = nullptr;
  return settings.shuffle <= BLOSC_TRUNC_PREC && settings.compressor <= BLOSC_ZSTD &&
         blosc2_compcode_to_compname(static_cast<int>(settings.compressor), &name) >= 0;
}

}  // namespace

constinit const Codec kBlosc2{
    .encoded_bound = compressor_bound,
    .decode = decode_blosc2,
    .encode = encode_blosc2,
    .decoded_nbytes = [](const Filter&, Bytes in) { return frame_decoded_bound(in); },
    .complete = complete_blosc2,
    .supports = is_built_into_blosc2,
    .needs_plugin = frame_needs_plugin};

}  // namespace slab

#else

constinit const slab::Codec slab::kBlosc2{};

#endif
