#include "codec/codec.hpp"

#include "base/error.hpp"

namespace slab {
namespace {

// The commoner ones in The HDF Group's register.
const char* registered_name(std::uint16_t id) {
  switch (id) {
    case kSzipId: return "szip";
    case 305: return "LZO";
    case kBzip2Id: return "bzip2";
    case kLzfId: return "LZF";
    case kBloscId: return "Blosc";
    case kLz4Id: return "LZ4";
    case kBitshuffleId: return "bitshuffle";
    case kZfpId: return "ZFP";
    case kZstdId: return "zstd";
    case kSzId: return "SZ";
    case kSz3Id: return "SZ3";
    case kBlosc2Id: return "Blosc2";
    case kSperrId: return "SPERR";
    default: return nullptr;
  }
}

}  // namespace

const Codec* find_codec(const Filter& filter) {
  switch (filter.id) {
    case kDeflateId: return &kDeflate;
    case kShuffleId: return &kShuffle;
    case kFletcher32Id: return &kFletcher32;
    case kNbitId: return &kNbit;
    case kScaleOffsetId: return &kScaleOffset;
    case kBitshuffleId: return can_undo_bitshuffle(filter) ? &kBitshuffle : nullptr;
#ifdef H5SLAB_WITH_LZF
    case kLzfId: return &kLzf;
#endif
#ifdef H5SLAB_WITH_BLOSC
    case kBloscId: return blosc_has_compressor(filter) ? &kBlosc : nullptr;
#endif
#ifdef H5SLAB_WITH_LZ4
    case kLz4Id: return &kLz4;
#endif
#ifdef H5SLAB_WITH_ZSTD
    case kZstdId: return &kZstd;
#endif
    default: return nullptr;
  }
}

std::string to_text(const Filter& filter) {
  if (const Codec* codec = find_codec(filter)) return codec->name;
  if (const char* name = registered_name(filter.id)) {
    return fmt::format("filter {} ({})", filter.id, name);
  }
  if (filter.name.empty()) return fmt::format("filter {}", filter.id);
  return fmt::format("filter {} ({})", filter.id, quote(filter.name));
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
