// What every filter's codec provides. Each lives in a file of its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "codec/unpacker.hpp"

namespace slab {

// A filter as a dataset's header lists it.
struct Filter {
  std::uint16_t id;
  bool is_optional;
  std::string name;  // From the file, and often empty.
  std::vector<std::uint32_t> parameters;

  [[nodiscard]] std::uint32_t parameter_or(std::size_t i, std::uint32_t otherwise) const {
    return i < parameters.size() ? parameters[i] : otherwise;
  }
};

struct Codec {
  const char* name;

  // The most that `nbytes` can become when encoded.
  std::uint64_t (*encoded_bound)(const Filter& filter, std::uint64_t nbytes);

  // Returns the decoded bytes: a prefix of `out`, or if `decodes_in_place`, a part of `in`. Fails
  // as "corrupt" if the input is damaged or the output does not fit.
  Bytes (*decode)(const Filter& filter, Bytes in, MutableBytes out);

  bool decodes_in_place = false;

  // The most bytes that one encoded byte can give, or 0 if the format sets no bound.
  std::uint64_t max_expansion = 0;

  // Optional. Whether, with these parameters, the filter leaves the data as it is.
  bool (*does_nothing)(const Filter& filter) = nullptr;

  // Optional, for filters that pack elements into equally many bits: decodes single elements.
  Unpacker (*open_packed)(const Filter& filter, Bytes in) = nullptr;

  // Optional. Returns a prefix of `out`, which has room for the encoded bound; an empty one if
  // the filter is to be skipped for this chunk.
  Bytes (*encode)(const Filter& filter, Bytes in, MutableBytes out) = nullptr;

  // For the filters that libhdf5 may borrow from us: the most that the encoded bytes hold.
  std::uint64_t (*decoded_nbytes)(const Filter& filter, Bytes in) = nullptr;
};

inline constexpr std::uint16_t kDeflateId = 1;
inline constexpr std::uint16_t kShuffleId = 2;
inline constexpr std::uint16_t kFletcher32Id = 3;
inline constexpr std::uint16_t kSzipId = 4;
inline constexpr std::uint16_t kNbitId = 5;
inline constexpr std::uint16_t kScaleOffsetId = 6;
inline constexpr std::uint16_t kFirstPluginId = 256;  // Those below are libhdf5's own.
inline constexpr std::uint16_t kBzip2Id = 307;
inline constexpr std::uint16_t kLzfId = 32000;
inline constexpr std::uint16_t kBloscId = 32001;
inline constexpr std::uint16_t kLz4Id = 32004;
inline constexpr std::uint16_t kBitshuffleId = 32008;
inline constexpr std::uint16_t kZfpId = 32013;
inline constexpr std::uint16_t kZstdId = 32015;
inline constexpr std::uint16_t kSzId = 32017;
inline constexpr std::uint16_t kJpegLsId = 32018;
inline constexpr std::uint16_t kSz3Id = 32024;
inline constexpr std::uint16_t kBlosc2Id = 32026;
inline constexpr std::uint16_t kSperrId = 32028;

// Those that need an optional library are defined only if the build has it.
extern const Codec kDeflate;
extern const Codec kShuffle;
extern const Codec kFletcher32;
extern const Codec kNbit;
extern const Codec kScaleOffset;
extern const Codec kLzf;
extern const Codec kBlosc;
extern const Codec kLz4;
extern const Codec kBitshuffle;
extern const Codec kZstd;

// These two filters choose among compressors, which the build may lack.
bool can_undo_bitshuffle(const Filter& filter);
bool blosc_has_compressor(const Filter& filter);

// Whether the filter is bitshuffle with LZ4, for elements of this size.
bool is_bitshuffle_lz4(const Filter& filter, std::size_t element_nbytes);

// The elements in a block, where 0 was `given` for the default. Fails as "corrupt" unless a chunk
// can be cut that way.
std::size_t bitshuffle_block_size(std::size_t given, std::size_t element_nbytes,
                                  std::size_t chunk_nbytes);

// Null for a filter that this build does not decode.
const Codec* find_codec(const Filter& filter);

// Our name for the filter. For one that we do not decode, its number, and its name as the register
// of filters or the file gives it.
std::string to_text(const Filter& filter);

[[noreturn]] void fail_to_encode();
[[noreturn]] void fail_damaged_stream();
[[noreturn]] void fail_too_long(MutableBytes out);

// An encoded_bound that is generous enough for any general-purpose compressor.
inline std::uint64_t compressor_bound(const Filter& /*filter*/, std::uint64_t nbytes) {
  return nbytes + nbytes / 4 + 1024;
}

}  // namespace slab
