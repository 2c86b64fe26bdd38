// The filters that h5slab knows by number. known_filters.cpp has one row for each, which gives its
// name, its codec if there is one, and how to read its parameters.
//
// To add a filter, write its Codec in a file of its own, declare its number and its codec here, and
// give it a row there.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codec/codec.hpp"

namespace slab {

inline constexpr std::uint16_t kDeflateId = 1;
inline constexpr std::uint16_t kShuffleId = 2;
inline constexpr std::uint16_t kFletcher32Id = 3;
inline constexpr std::uint16_t kSzipId = 4;
inline constexpr std::uint16_t kNbitId = 5;
inline constexpr std::uint16_t kScaleOffsetId = 6;
// The filters below this number are built into libhdf5. The others come as plugins.
inline constexpr std::uint16_t kFirstPluginId = 256;
inline constexpr std::uint16_t kLzoId = 305;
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

// A codec is empty (its `decode` is null) if the build lacks its library.
extern const Codec kDeflate;
extern const Codec kShuffle;
extern const Codec kFletcher32;
extern const Codec kSzip;
extern const Codec kNbit;
extern const Codec kScaleOffset;
extern const Codec kBzip2;
extern const Codec kLzf;
extern const Codec kBlosc;
extern const Codec kLz4;
extern const Codec kBitshuffle;
extern const Codec kZfp;
extern const Codec kZstd;
extern const Codec kBlosc2;

// Returns whether this build can decode the filter with at least some parameters.
bool has_codec(std::uint16_t id);

// Returns null if this build cannot decode the filter with these parameters.
const Codec* find_codec(const Filter& filter);

// Returns the filter's name for messages: "zstd" if we decode it, and otherwise "filter 305
// (LZO)", with the name that we know for the number or else the one in the file.
std::string to_text(const Filter& filter);

// Returns the parameters that ask for the same encoding in a dataset of any type and chunk shape
// (see filter_parameters.hpp). Parameters that have this form already stay as they are.
std::vector<std::uint32_t> parameters_as_given(const Filter& filter);

// Returns whether the filter rounds values by design. Its parameters may be as given or as stored.
bool is_lossy(const Filter& filter);

}  // namespace slab
