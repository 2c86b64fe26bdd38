// A codec undoes one filter, and may also apply it. Each lives in a file of its own, and
// known_filters.hpp lists them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "codec/unpacker.hpp"

namespace slab {

using FilterParameters = std::vector<std::uint32_t>;

// A Filter is one entry of the list in a dataset's header.
struct Filter {
  std::uint16_t id;
  bool is_optional;
  std::string name;  // It comes from the file, and is often empty.
  FilterParameters parameters;

  bool operator==(const Filter&) const = default;

  [[nodiscard]] std::uint32_t parameter_or(std::size_t i, std::uint32_t otherwise) const {
    return i < parameters.size() ? parameters[i] : otherwise;
  }
};

// A ChunkDescription tells a filter what the chunks of a new dataset will hold.
struct ChunkDescription {
  enum class Kind : std::uint8_t { integer, floating, other };

  Kind kind = Kind::other;
  std::uint32_t element_nbytes = 0;
  std::uint32_t item_nbytes = 0;  // This is less than an element's only if elements are arrays.
  std::vector<std::uint32_t> shape;
  std::uint64_t nbytes = 0;
};

// Many threads may call a codec's functions at once. Only `encoded_bound` and `decode` are
// required.
struct Codec {
  // Returns the most bytes that `nbytes` can become when encoded.
  std::uint64_t (*encoded_bound)(const Filter& filter, std::uint64_t nbytes);

  // Returns the decoded bytes: a prefix of `out`, or if `decodes_in_place`, a part of `in`. Fails
  // as "corrupt" if the input is damaged or the output does not fit.
  Bytes (*decode)(const Filter& filter, Bytes in, MutableBytes out);

  bool decodes_in_place = false;

  // One encoded byte gives at most this many decoded ones. It is 0 if the format sets no bound.
  std::uint64_t max_expansion = 0;

  // Returns whether, with these parameters, the filter leaves the data as it is.
  bool (*does_nothing)(const Filter& filter) = nullptr;

  // Returns an Unpacker, which decodes single elements. Only a filter that packs each element into
  // equally many bits has this, and it must have `does_nothing` too.
  Unpacker (*open_packed)(const Filter& filter, Bytes in) = nullptr;

  // Returns the encoded bytes as a prefix of `out`, which has room for the encoded bound. Returns
  // no bytes if the filter is to be skipped for this chunk.
  Bytes (*encode)(const Filter& filter, Bytes in, MutableBytes out) = nullptr;

  // Returns the most bytes that `in` can decode to. A codec needs this and `encode` if
  // libhdf5/module/filter_provider.cpp registers it with libhdf5.
  std::uint64_t (*decoded_nbytes)(const Filter& filter, Bytes in) = nullptr;

  // Turns a user's parameters into those that the filter's plugin would store for a new dataset.
  // Fails as "bad argument" if they make no sense.
  FilterParameters (*complete)(const Filter& given, const ChunkDescription& chunk) = nullptr;

  // Returns whether this build has the compressor that the parameters choose.
  bool (*supports)(const Filter& filter) = nullptr;

  // Returns whether this one chunk asks for more than the parameters do, and than `decode` can do.
  bool (*needs_plugin)(Bytes in) = nullptr;
};

// Decodes all elements, with the contract of Codec::decode.
[[nodiscard]] Bytes unpack_all(const Unpacker& unpacker, MutableBytes out);

[[noreturn]] void fail_to_encode();
[[noreturn]] void fail_damaged_stream();
[[noreturn]] void fail_too_long(MutableBytes out);

// This encoded_bound is generous enough for any general-purpose compressor.
inline std::uint64_t compressor_bound(const Filter& /*filter*/, std::uint64_t nbytes) {
  return nbytes + nbytes / 4 + 1024;
}

}  // namespace slab
