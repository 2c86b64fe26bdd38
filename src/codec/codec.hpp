// What every filter's decoder provides. Each lives in a file of its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace slab {

// A filter as a dataset's header lists it.
struct Filter {
  std::uint16_t id;
  bool is_optional;
  std::string name;  // From the file, and often empty.
  std::vector<std::uint32_t> parameters;
};

struct Codec {
  const char* name;

  // The most that `nbytes` can become when encoded.
  std::uint64_t (*encoded_bound)(const Filter& filter, std::uint64_t nbytes);

  // Returns the decoded bytes: a prefix of `out`, or if `decodes_in_place`, a part of `in`. Fails
  // as "corrupt" if the input is damaged or the output does not fit.
  Bytes (*decode)(const Filter& filter, Bytes in, MutableBytes out);

  bool decodes_in_place = false;
};

inline constexpr std::uint16_t kDeflateId = 1;
inline constexpr std::uint16_t kShuffleId = 2;
inline constexpr std::uint16_t kFletcher32Id = 3;

extern const Codec kDeflate;
extern const Codec kShuffle;
extern const Codec kFletcher32;

// Null for a filter that this build does not decode.
const Codec* find_codec(const Filter& filter);

// Ours if we know the filter, and otherwise the file's, quoted; then its number.
std::string to_text(const Filter& filter);

// An encoded_bound that is generous enough for any general-purpose compressor.
inline std::uint64_t compressor_bound(const Filter& /*filter*/, std::uint64_t nbytes) {
  return nbytes + nbytes / 4 + 1024;
}

}  // namespace slab
