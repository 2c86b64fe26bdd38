// Numbers as queries compare them: exactly, whatever their types.
#pragma once

#include <limits>

#include "types/datatype.hpp"

namespace slab {

// This type holds every value of every Scalar.
using ExactNumber = long double;
static_assert(std::numeric_limits<ExactNumber>::digits >= 64);

inline constexpr ExactNumber kInfinity = std::numeric_limits<ExactNumber>::infinity();

// A view of numbers that lie one after another. They need not be aligned.
struct Numbers {
  Scalar scalar;
  const Byte* data;
  Index count;

  [[nodiscard]] ExactNumber operator[](Index i) const {
    return with_scalar_type(
        scalar, [&]<class T>(T) -> ExactNumber { return load<T>(data + i * sizeof(T)); });
  }
};

// Returns the native type of a Scalar that holds every value of an integer, an enum, a bitfield or
// a float. Returns null if there is none.
TypePtr comparable_type(const Datatype& type);

// Returns whether it is an enum of FALSE and TRUE, which is how h5py stores booleans.
bool is_boolean_enum(const Datatype& type);

// The type must be one that comparable_type() returned.
Scalar scalar_of(const Datatype& comparable);

}  // namespace slab
