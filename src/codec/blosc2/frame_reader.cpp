// The library allocates what a frame claims, divides by its sizes, hands out stale memory for a
// chunk without values, and starts Python to look for a plugin that a chunk names. So each header
// is checked here before the library acts on it.

#include "codec/blosc2/frames.hpp"

#ifdef H5SLAB_WITH_BLOSC2

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

constexpr Byte kPluginCodec = 6;  // A header has the codec's own number in another place then.

bool has_plugin_filter(Bytes filters) {
  return std::ranges::any_of(filters,
                             [](Byte id) { return id >= BLOSC2_GLOBAL_REGISTERED_FILTERS_START; });
}

// A frame's header is in msgpack, with each field at a fixed place.
struct FrameHeader {
  static constexpr std::size_t kNbytes = 0x57;

  static bool starts(Bytes frame) {
    return frame.size() >= kNbytes && as_text(frame.subspan(2, 7)) == "b2frame";
  }

  explicit FrameHeader(Bytes frame) {
    if (!starts(frame)) fail(Cause::corrupt, "expected a frame");
    const auto short_at = [&](std::size_t at) {
      return swap_bytes(load<std::uint32_t>(&frame[at]));
    };
    const auto long_at = [&](std::size_t at) {
      return swap_bytes(load<std::uint64_t>(&frame[at]));
    };
    header_nbytes = short_at(0x0B);
    frame_nbytes = long_at(0x10);
    decoded_nbytes = long_at(0x1E);
    stored_nbytes = long_at(0x27);
    item_nbytes = short_at(0x30);
    block_nbytes = short_at(0x35);
    chunk_nbytes = short_at(0x3A);
    names_plugin = (frame[0x1B] & 0xFU) == kPluginCodec ||
                   has_plugin_filter(frame.subspan(0x47, BLOSC2_MAX_FILTERS));
  }

  std::uint64_t header_nbytes;
  std::uint64_t frame_nbytes;
  std::uint64_t decoded_nbytes;  // This includes an array's padding.
  std::uint64_t stored_nbytes;   // This counts the chunks, which the index follows.
  std::uint64_t item_nbytes;
  std::uint64_t block_nbytes;
  std::uint64_t chunk_nbytes;
  bool names_plugin;
};

// Takes bytes that start with a chunk (README_CHUNK_FORMAT.rst), which is to decode to `nbytes`.
void check_frame_chunk(Bytes chunk, std::uint64_t nbytes) {
  constexpr Byte kExtended = BLOSC_DOSHUFFLE | BLOSC_DOBITSHUFFLE;
  constexpr Byte kLazyOrInstrumented = 0x88;
  if (chunk.size() < BLOSC_EXTENDED_HEADER_LENGTH) fail_damaged_stream();
  const Byte flags = chunk[BLOSC2_CHUNK_FLAGS];
  const Byte more_flags = chunk[BLOSC2_CHUNK_BLOSC2_FLAGS];
  if (load<std::uint32_t>(&chunk[BLOSC2_CHUNK_NBYTES]) != nbytes ||
      load<std::uint32_t>(&chunk[BLOSC2_CHUNK_CBYTES]) > chunk.size() ||
      (flags & kExtended) != kExtended || flags >> 5 >= kPluginCodec ||
      has_plugin_filter(chunk.subspan(BLOSC2_CHUNK_FILTER_CODES, BLOSC2_MAX_FILTERS)) ||
      (more_flags & kLazyOrInstrumented) != 0 ||
      (more_flags >> 4 & BLOSC2_SPECIAL_MASK) >= BLOSC2_SPECIAL_UNINIT) {
    fail_damaged_stream();
  }
}

Blosc2Owned<blosc2_schunk> open_frame(Bytes frame, std::size_t out_nbytes) {
  constexpr std::uint64_t kMostChunks = 1 << 16;
  const FrameHeader header(frame);
  if (header.names_plugin) fail(Cause::unsupported, "the frame needs a plugin of Blosc2's own");
  // Padding can nearly double each axis of an array.
  const std::uint64_t most_nbytes = 32 * out_nbytes + 64 * kMiB;
  if (header.frame_nbytes > frame.size() || header.header_nbytes > header.frame_nbytes ||
      header.stored_nbytes > header.frame_nbytes - header.header_nbytes ||
      header.decoded_nbytes == 0 || header.chunk_nbytes == 0 ||
      std::max({header.decoded_nbytes, header.chunk_nbytes, header.block_nbytes,
                header.item_nbytes}) > most_nbytes) {
    fail_damaged_stream();
  }
  frame = frame.first(header.frame_nbytes);
  const std::uint64_t count = ceil_div(header.decoded_nbytes, header.chunk_nbytes);
  if (count > kMostChunks) fail_damaged_stream();
  check_frame_chunk(frame.subspan(header.header_nbytes + header.stored_nbytes),
                    count * sizeof(std::int64_t));

  Blosc2Owned<blosc2_schunk> chunks(
      blosc2_schunk_from_buffer(const_cast<Byte*>(frame.data()), std::ssize(frame), false));
  if (chunks == nullptr) fail_damaged_stream();
  for (std::uint64_t i = 0; i < count; ++i) {
    Byte* chunk = nullptr;
    bool is_copy = false;
    const int nbytes = blosc2_schunk_get_chunk(chunks.get(), i, &chunk, &is_copy);
    const Blosc2Owned<Byte> copy(is_copy ? chunk : nullptr);
    if (nbytes <= 0 || (!is_copy && nbytes > std::to_address(frame.end()) - chunk)) {
      fail_damaged_stream();
    }
    check_frame_chunk(
        Bytes(chunk, nbytes),
        std::min(header.chunk_nbytes, header.decoded_nbytes - i * header.chunk_nbytes));
  }
  return chunks;
}

Bytes read_plain_frame(blosc2_schunk& chunks, MutableBytes out) {
  if (chunks.nbytes > std::ssize(out)) fail_too_long(out);
  out = out.first(chunks.nbytes);
  for (std::int64_t i = 0; i < chunks.nchunks; ++i) {
    const MutableBytes rest = out.subspan(i * chunks.chunksize);
    const auto nbytes = static_cast<int>(std::min<Index>(chunks.chunksize, std::ssize(rest)));
    if (blosc2_schunk_decompress_chunk(&chunks, i, rest.data(), nbytes) != nbytes) {
      fail_damaged_stream();
    }
  }
  return out;
}

// Returns the array's size, if its three shapes agree with the sizes in the frame's header.
std::int64_t checked_array_nbytes(const b2nd_array_t& array) {
  const blosc2_schunk& chunks = *array.sc;
  std::int64_t nbytes = chunks.typesize;
  std::int64_t chunk_nbytes = chunks.typesize;
  std::int64_t chunk_count = 1;
  for (int axis = 0; axis < array.ndim; ++axis) {
    const std::int64_t length = array.shape[axis];
    const std::int64_t chunk = array.chunkshape[axis];
    const std::int64_t block = array.blockshape[axis];
    if (length <= 0 || chunk <= 0 || block <= 0) fail_damaged_stream();
    nbytes = saturating_multiply(nbytes, length);
    chunk_nbytes = saturating_multiply(chunk_nbytes, round_up(chunk, block));
    chunk_count = saturating_multiply(chunk_count, ceil_div(length, chunk));
  }
  if (chunk_nbytes != chunks.chunksize ||
      saturating_multiply(chunk_nbytes, chunk_count) != chunks.nbytes) {
    fail_damaged_stream();
  }
  return nbytes;
}

Bytes read_array_frame(Blosc2Owned<blosc2_schunk> chunks, std::span<const std::uint32_t> shape,
                       MutableBytes out) {
  b2nd_array_t* opened = nullptr;
  if (b2nd_from_schunk(chunks.get(), &opened) < 0) fail_damaged_stream();
  const Blosc2Owned<b2nd_array_t> array(opened);
  array->sc = chunks.release();  // The array has taken them over.
  const std::int64_t nbytes = checked_array_nbytes(*array);
  if (!shape.empty() && !std::ranges::equal(shape, std::span(array->shape).first(array->ndim))) {
    fail(Cause::corrupt, "the frame holds an array of another shape than the chunk's");
  }
  if (nbytes > std::ssize(out)) fail_too_long(out);
  if (b2nd_to_cbuffer(array.get(), out.data(), nbytes) < 0) fail_damaged_stream();
  return out.first(nbytes);
}

}  // namespace

std::uint64_t frame_decoded_bound(Bytes frame) {
  return std::min<std::uint64_t>(FrameHeader(frame).decoded_nbytes, UINT32_MAX);
}

bool frame_needs_plugin(Bytes frame) {
  return FrameHeader::starts(frame) && FrameHeader(frame).names_plugin;
}

Bytes read_frame(Bytes frame, std::span<const std::uint32_t> shape, MutableBytes out) {
  Blosc2Owned<blosc2_schunk> chunks = open_frame(frame, out.size());
  // "caterva" is the metalayer's earlier name.
  const bool is_array = blosc2_meta_exists(chunks.get(), "b2nd") >= 0 ||
                        blosc2_meta_exists(chunks.get(), "caterva") >= 0;
  return is_array ? read_array_frame(std::move(chunks), shape, out)
                  : read_plain_frame(*chunks, out);
}

}  // namespace slab

#endif
