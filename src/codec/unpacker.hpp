// N-bit and scale-offset pack every element of a chunk into equally many bits, the most significant
// first. So any element can be decoded alone, and a strided read touches only those that it takes.
#pragma once

#include <optional>
#include <vector>

#include "codec/device/bit_layout.hpp"
#include "select/pattern.hpp"

namespace slab {

// A Scaling says what scale-offset does to an unpacked number.
struct Scaling {
  std::uint64_t minimum;              // It is given as the bits of an element.
  std::optional<std::uint64_t> fill;  // It stands in for a number of all ones.
  std::optional<double> divisor;      // Only floats have one.
};

// An Unpacker decodes any elements of one chunk. It borrows the packed bits.
class Unpacker {
 public:
  // Fails as "corrupt" if there are too few bits. With `scaling`, there is one field.
  Unpacker(Bytes packed, Index count, Index element_nbytes, std::vector<PackedField> fields,
           std::optional<Scaling> scaling = {});

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index element_nbytes() const { return element_nbytes_; }

  // Writes the chunk elements of `pattern` to `out`, in the order of its loops. Returns the end.
  Byte* unpack(const Pattern& pattern, Byte* out) const;

  // These return the bytes that hold the bits, and their layout for the GPU. There is no layout if
  // an element has many fields, or if a GPU's arithmetic could differ from the host's.
  [[nodiscard]] Bytes bits() const { return packed_; }
  [[nodiscard]] std::optional<BitLayout> layout() const;

 private:
  void unpack_row(Index first, const Loop& row, Byte* out) const;
  template <class Word>
  void unpack_scaled(Index first, const Loop& row, Byte* out) const;
  template <class Word, class Finish>
  void unpack_field(const PackedField& field, std::uint64_t first_bit, const Loop& row, Byte* out,
                    const Finish& finish) const;

  Bytes packed_;
  Index count_;
  Index element_nbytes_;
  std::uint64_t element_bits_ = 0;
  bool has_padding_;  // Some bytes belong to no field, and read as 0.
  std::vector<PackedField> fields_;
  std::optional<Scaling> scaling_;
};

}  // namespace slab
