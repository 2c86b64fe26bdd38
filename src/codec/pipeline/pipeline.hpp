// A pipeline holds a dataset's filters, and undoes them in reverse order. It may leave the last
// step to the gather, which then touches only the selected elements.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "base/fixed_vector.hpp"
#include "base/function_ref.hpp"
#include "codec/known_filters.hpp"

namespace slab {

// An arrangement says how the elements lie in a decoded chunk.
enum class Arrangement : std::uint8_t {
  plain,
  shuffled,  // The gather unshuffles just the elements that it takes.
  packed,    // An Unpacker decodes just the elements that are taken.
};

struct DecodedChunk {
  Bytes bytes;
  Arrangement arrangement;
  // A short chunk lacked so many bytes of elements at its end. They are given as zeros.
  std::uint64_t missing_nbytes = 0;
};

// A CompressedForm describes a stored chunk that the GPU can decode: one that takes one
// decompression, and then the gather.
struct CompressedForm {
  enum class Method : std::uint8_t { deflate, lz4, bitshuffle_lz4, blosc_lz4 };

  const Filter* filter;
  Method method;
  Arrangement arrangement;  // It is plain or shuffled.
  bool has_fletcher32;      // The checksum follows the compressed stream.
};

// The scratch holds one thread's intermediate results. The stored bytes may be kept in the first
// buffer.
using CodecScratch = std::array<Buffer, 2>;

// A Pipeline never changes, so many threads may decode with it at once, each with its own scratch.
class Pipeline {
 public:
  static constexpr std::size_t kMaxFilters = 32;

  Pipeline() = default;

  // If `element_nbytes` is 0, nothing is left to the gather.
  Pipeline(std::vector<Filter> filters, std::uint64_t element_nbytes, std::uint64_t chunk_nbytes);

  [[nodiscard]] std::span<const Filter> filters() const { return filters_; }
  [[nodiscard]] bool empty() const { return filters_.empty(); }

  // Each chunk has a mask, `skipped`, whose bit i says that filter i was not applied to it.
  [[nodiscard]] std::uint32_t mask_of_all() const { return all_; }
  [[nodiscard]] bool skips_all(std::uint32_t skipped) const { return (~skipped & all_) == 0; }

  // Returns whether this build lacks a codec for any of the filters.
  [[nodiscard]] bool needs_fallback() const;

  // Returns what the gather is left with if `filter` is the last to be undone.
  [[nodiscard]] Arrangement left_to_gather(const Filter& filter) const;

  // Returns whether the gather is left with packed bits.
  [[nodiscard]] bool is_packed() const {
    return !empty() && left_to_gather(filters_[0]) == Arrangement::packed;
  }

  // Returns nothing if a chunk with this mask needs no decompression, or work that the GPU cannot
  // do.
  [[nodiscard]] std::optional<CompressedForm> compressed_form(std::uint32_t skipped) const;

  // Decodes a chunk, and fails as "corrupt" if it is damaged. The result lies in `stored`, in the
  // scratch, or in the memory that `place` gives for a plain or a shuffled chunk; `place` may give
  // none. `fallback` serves the filters that have no codec.
  //
  // Some writers encode an edge chunk only as far as the dataset reaches. Such a chunk is called
  // short. It is sound if it holds whole elements, and at least `needed_nbytes` of them.
  DecodedChunk decode(Bytes stored, std::uint32_t skipped, std::uint64_t needed_nbytes,
                      CodecScratch& scratch, const Codec* fallback,
                      FunctionRef<MutableBytes(Arrangement)> place) const;
  DecodedChunk decode(Bytes stored, std::uint32_t skipped, CodecScratch& scratch) const {
    return decode(stored, skipped, chunk_nbytes_, scratch, nullptr,
                  [](Arrangement) { return MutableBytes(); });
  }

  // Decodes a chunk into plain elements. `out` must have the size of a chunk. Returns the end of
  // `out` that a short chunk has no elements for.
  MutableBytes decode_whole(Bytes stored, std::uint32_t skipped, std::uint64_t needed_nbytes,
                            CodecScratch& scratch, const Codec* fallback, MutableBytes out) const;

  // Takes the bytes that decode() gave for a packed chunk. Fails unless they hold a chunk's
  // elements.
  [[nodiscard]] Unpacker open_packed(Bytes packed) const;

 private:
  struct Stage {
    const Filter* filter;
    const Codec* codec;
    std::uint64_t decoded_bound;
  };
  using Stages = FixedVector<Stage, kMaxFilters>;

  // Lists the filters to undo, the last one first.
  Arrangement plan_stages(std::uint32_t skipped, const Codec* fallback, Stages& stages) const;
  void check_plausible(Bytes stored, const Stages& stages, std::uint64_t needed_nbytes) const;
  void check_short_size(std::uint64_t nbytes, std::uint64_t needed_nbytes) const;

  std::vector<Filter> filters_;
  std::uint32_t all_ = 0;  // This has a bit for each filter.
  std::uint64_t element_nbytes_ = 0;
  std::uint64_t chunk_nbytes_ = 0;
};

}  // namespace slab
