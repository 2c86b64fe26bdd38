// Numbers as queries compare them: exactly, whatever their types.
#pragma once

#include <limits>

#include "types/datatype.hpp"

namespace slab {

// It holds every value of every Scalar.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

inline constexpr Exact kInfinity = std::numeric_limits<Exact>::infinity();

// One after another, and not always aligned.
struct Numbers {
  Scalar scalar;
  const Byte* data;
  Index count;

  [[nodiscard]] Exact operator[](Index i) const {
    return with_scalar_type(scalar,
                            [&]<class T>(T) -> Exact { return load<T>(data + i * sizeof(T)); });
  }
};

// The native type of a Scalar that holds every value of an integer, an enum, a bitfield or a float.
// Null if there is none.
TypePtr comparable_type(const Datatype& type);

// For what that returns.
Scalar scalar_of(const Datatype& comparable);

}  // namespace slab
