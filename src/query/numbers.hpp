// Numbers as queries compare them: exactly, whatever their types.
#pragma once

#include <limits>

#include "types/datatype.hpp"

namespace slab {

// It holds every value of every Scalar.
using ExactNumber = long double;
static_assert(std::numeric_limits<ExactNumber>::digits >= 64);

inline constexpr ExactNumber kInfinity = std::numeric_limits<ExactNumber>::infinity();

// One after another, and not always aligned.
struct Numbers {
  Scalar scalar;
  const Byte* data;
  Index count;

  [[nodiscard]] ExactNumber operator[](Index i) const {
    return with_scalar_type(
        scalar, [&]<class T>(T) -> ExactNumber { return load<T>(data + i * sizeof(T)); });
  }
};

// The native type of a Scalar that holds every value of an integer, an enum, a bitfield or a float.
// Null if there is none.
TypePtr comparable_type(const Datatype& type);

// For what that returns.
Scalar scalar_of(const Datatype& comparable);

}  // namespace slab
