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
  // Optional. Returns whether this build has the compressor that the parameters choose.
  bool (*supports)(const Filter& filter) = nullptr;
};

[[noreturn]] void fail_to_encode();
[[noreturn]] void fail_damaged_stream();
[[noreturn]] void fail_too_long(MutableBytes out);

// An encoded_bound that is generous enough for any general-purpose compressor.
inline std::uint64_t compressor_bound(const Filter& /*filter*/, std::uint64_t nbytes) {
  return nbytes + nbytes / 4 + 1024;
}

}  // namespace slab
