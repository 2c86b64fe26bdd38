// A dataset's filters, undone in reverse order.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/function_ref.hpp"
#include "codec/codec.hpp"

namespace slab {

// How the elements of a decoded chunk are arranged.
enum class Arrangement : std::uint8_t {
  plain,
  shuffled,  // The gather unshuffles just the elements that it takes.
};

struct DecodedChunk {
  Bytes bytes;
  Arrangement arrangement;
};

// One thread's intermediate results. The stored bytes may be kept in the first buffer.
using CodecScratch = std::array<Buffer, 2>;

class Pipeline {
 public:
  static constexpr std::size_t kMaxFilters = 32;

  Pipeline() = default;
  Pipeline(std::vector<Filter> filters, std::uint64_t element_nbytes, std::uint64_t chunk_nbytes);

  [[nodiscard]] std::span<const Filter> filters() const { return filters_; }
  [[nodiscard]] bool empty() const { return filters_.empty(); }

  // In `skipped`, bit i says that filter i was not applied to this chunk.
  [[nodiscard]] bool skips_all(std::uint32_t skipped) const { return (~skipped & all_) == 0; }

  // The first filter that this build cannot undo, or null.
  [[nodiscard]] const Filter* first_unknown() const;

  // Whether `filter`, if it is the last to be undone, is left to the gather.
  [[nodiscard]] bool gather_can_undo(const Filter& filter) const;

  // The result holds a whole chunk. It lies in `stored`, in the scratch, or in the memory that
  // `place` gives for a chunk of that arrangement; `place` may give none.
  DecodedChunk decode(Bytes stored, std::uint32_t skipped, CodecScratch& scratch,
                      FunctionRef<MutableBytes(Arrangement)> place) const;

 private:
  std::vector<Filter> filters_;
  std::uint32_t all_ = 0;  // A bit for each filter.
  std::uint64_t element_nbytes_ = 0;
  std::uint64_t chunk_nbytes_ = 0;
};

}  // namespace slab
