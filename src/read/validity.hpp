// The mask that tells which elements of a read hold data: a bit for each ordinal.
//
// All bits are set first, and each is then cleared by whoever delivers its element. Chunks that
// share a word clear their own bits in it atomically, so their order does not matter.
#pragma once

#include <span>
#include <vector>

#include "read/copy_nest.hpp"

namespace slab {

struct DatasetHeader;
struct Datatype;

// One byte of the fill value, as the file stores it.
struct FillByte {
  std::uint32_t offset;
  Byte value;
};

template <class ByteAt>
constexpr bool equals_fill(const FillByte* fill, std::size_t count, const ByteAt& byte_at) {
  for (std::size_t k = 0; k < count; ++k) {
    if (byte_at(fill[k].offset) != fill[k].value) return false;
  }
  return true;
}

class Validity {
 public:
  static constexpr Index kWordBits = 32;

  // `count` is the number of elements, at least one. The words lie in host or in device memory.
  // Fails if they are too few.
  Validity(const DatasetHeader& header, const Datatype& memory_type, Index count,
           std::span<std::uint32_t> words);

  // Returns just those words that are written.
  [[nodiscard]] std::span<std::uint32_t> words() const { return words_; }

  // Returns what the last word starts as. The others start as all ones.
  [[nodiscard]] std::uint32_t last_word() const { return last_word_; }

  // Returns the fill value of the fields that are read, without padding. It is empty if the writer
  // set none.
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

  std::span<std::uint32_t> words_;
  std::uint32_t last_word_;
  std::vector<FillByte> fill_;
};

}  // namespace slab
