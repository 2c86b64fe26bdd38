#pragma once

#include <span>

#include "types/datatype.hpp"

namespace slab {

// One thing that a reduction is to find out. The fields mean what they do in h5slab_statistic.
struct Statistic {
  // The values are those of h5slab_statistic_kind.
  enum class Kind : std::uint8_t {
    sum,
    mean,
    variance,
    deviation,
    min,
    max,
    argmin,
    argmax,
    count,
    nan_count,
    histogram,
  };

  Kind kind;
  TypePtr type;  // If this is null, the results have the type in which they are computed.
  MutableBytes buffer;
  double ddof = 0;

  // A histogram has one of these two.
  std::span<const double> edges{};
  std::span<double> chosen_edges{};

  // Returns how many numbers it gives for each output.
  [[nodiscard]] Index width() const {
    return kind == Kind::histogram ? std::ssize(edges) + std::ssize(chosen_edges) - 1 : 1;
  }
};

}  // namespace slab
