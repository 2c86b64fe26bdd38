// The mask that tells which elements of a read hold data: a bit for each ordinal.
//
// All bits are set first, and each is then cleared by whoever delivers its element. Chunks that
// share a word clear their own bits in it atomically, so their order does not matter.
#pragma once

#include <span>
#include <vector>

#include "read/copy_nest.hpp"

namespace slab {

struct Datatype;

// These stand for no data. They differ from each other, and have the type of the stored elements.
using MissingValues = std::vector<std::vector<Byte>>;

// One byte of a missing value, as the file stores it. The bytes of one value follow another's.
struct FillByte {
  std::uint32_t offset;
  Byte value;
  bool is_last = false;
};

// Returns whether an element equals any of the values.
template <class ByteAt>
constexpr bool equals_fill(const FillByte* fill, std::size_t count, const ByteAt& byte_at) {
  bool is_equal = true;
  for (std::size_t k = 0; k < count; ++k) {
    is_equal = is_equal && byte_at(fill[k].offset) == fill[k].value;
    if (!fill[k].is_last) continue;
    if (is_equal) return true;
    is_equal = true;
  }
  return false;
}

class Validity {
 public:
  static constexpr Index kWordBits = 32;

  // `count` is the number of elements, at least one. The words lie in host or in device memory.
  // Fails if they are too few.
  Validity(const MissingValues& missing, const Datatype& stored, const Datatype& memory_type,
           Index count, std::span<std::uint32_t> words);

  // Returns just those words that are written.
  [[nodiscard]] std::span<std::uint32_t> words() const { return words_; }

  // Returns what the last word starts as. The others start as all ones.
  [[nodiscard]] std::uint32_t last_word() const { return last_word_; }

  // Returns the fields that are read of each missing value, without padding.
  [[nodiscard]] std::span<const FillByte> fill() const { return fill_; }

  // Returns whether any of the chunk's elements could be invalid.
  [[nodiscard]] bool concerns(const ChunkView& chunk) const {
    return chunk.is_unwritten() || !fill_.empty();
  }

  // These two are for words in host memory. The pattern counts ordinals.
  void set_all() const;
  void clear_invalid(const ChunkView& chunk, const Pattern& pattern) const;

 private:
  void add_fill(Bytes value, const Datatype& stored, Index offset, const Datatype& wanted);
  void clear_equal(const ChunkView& chunk, const Pattern& pattern,
                   std::span<const FillByte> compared) const;

  std::span<std::uint32_t> words_;
  std::uint32_t last_word_;
  std::vector<FillByte> fill_;
};

}  // namespace slab
