// Spare bits are the bits of an element that hold no value: the gaps of a compound, what a number's
// precision leaves over, and what follows a string's terminator. In memory they hold whatever was
// there before, which must not reach a file.
#pragma once

#include <memory>
#include <vector>

#include "simd/gather.hpp"
#include "types/datatype.hpp"

namespace slab {

class SpareBits {
 public:
  explicit SpareBits(const Datatype& type) : element_nbytes_(type.size) { add(type, 0); }

  [[nodiscard]] bool empty() const { return parts_.empty() && arrays_.empty(); }

  // Zeroes the spare bits of each element.
  void clear(const GatherTarget& elements, Index count) const;
  void clear(MutableBytes elements) const {
    if (!empty()) clear({elements.data(), element_nbytes_}, std::ssize(elements) / element_nbytes_);
  }

 private:
  struct Part {
    enum class Kind : std::uint8_t { gap, part_of_byte, terminated_text };

    Kind kind;
    Index offset;
    Index nbytes;
    Byte used_bits = 0;  // part_of_byte
  };
  struct Array {
    Index offset;
    Index length;
    std::shared_ptr<const SpareBits> item;
  };

  void add(const Datatype& type, Index offset);
  void add_gap(Index begin, Index end);
  void add_gaps_between_fields(const Datatype& compound, Index offset);
  void add_unused_bits(const NumberFormat& format, Index offset);

  Index element_nbytes_;
  std::vector<Part> parts_;
  std::vector<Array> arrays_;
};

}  // namespace slab
