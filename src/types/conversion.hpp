// A conversion turns elements of one datatype into those of another. The two types are compiled
// once into a flat list of steps. It never changes after that, so many threads may apply it at
// once.
#pragma once

#include <span>
#include <vector>

#include "simd/gather.hpp"
#include "types/conversion_step.hpp"
#include "types/datatype.hpp"
#include "types/spare_bits.hpp"

namespace slab {

// An EnumTable pairs each source value with its target value, and is sorted.
using EnumTable = std::vector<std::pair<std::vector<Byte>, std::vector<Byte>>>;

class Conversion {
 public:
  enum class Purpose : std::uint8_t {
    // Values convert as in libhdf5. The bytes between the target's fields may be overwritten with
    // anything.
    read,
    // No spare bit of the source is passed on, and text that just fits keeps its last character.
    store,
    // This is like `store`, but the bytes between the target's fields are left alone.
    store_fields,
  };

  // Fails if libhdf5 has no such conversion, or `to` has a field that `from` lacks. Fields are
  // matched by name.
  Conversion(const Datatype& from, const Datatype& to, Purpose purpose = Purpose::read);

  // Returns a conversion that copies, between two target elements, the bytes that this one writes.
  // It leaves the padding between fields alone.
  [[nodiscard]] Conversion copy_of_result() const;

  [[nodiscard]] Index from_size() const { return from_size_; }
  [[nodiscard]] Index to_size() const { return to_size_; }
  [[nodiscard]] std::span<const ConversionStep> steps() const { return steps_; }

  // Returns whether the target element is the source element, byte for byte.
  [[nodiscard]] bool is_copy() const {
    return steps_.size() == 1 && steps_[0].kind == ConversionStep::Kind::copy &&
           steps_[0].to_size == to_size_ && from_size_ == to_size_;
  }

  void apply(const GatherSource& source, const GatherTarget& target, Index count) const {
    if (is_copy()) return gather(source, target, count, to_size_);
    apply_steps(source, target, count);
  }

 private:
  Conversion() = default;

  void add(const Datatype& from, Index from_offset, const Datatype& to, Index to_offset);
  void add_step(const ConversionStep& step);
  void add_clearing(const Datatype& type, Index offset);
  void add_numbers(ConversionStep step, const NumberFormat& from, const NumberFormat& to);
  void add_enumeration(ConversionStep step, const Datatype& from, const Datatype& to);
  void add_items(const ConversionStep& place, const Datatype& from, const Datatype& to,
                 Index count);
  void add_fields(const ConversionStep& place, const Datatype& from, const Datatype& to);
  void apply_step(const ConversionStep& step, const GatherSource& source,
                  const GatherTarget& target, Index count) const;
  void apply_steps(const GatherSource& source, const GatherTarget& target, Index count) const;

  Index from_size_ = 0;
  Index to_size_ = 0;
  Purpose purpose_ = Purpose::read;
  std::vector<ConversionStep> steps_;
  std::vector<EnumTable> tables_;
  std::vector<SpareBits> spare_bits_;
};

}  // namespace slab
