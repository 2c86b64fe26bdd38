#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Says how a dataset's elements become the numbers that a plot or a description is of.
struct ReducedType {
  Type type;
  h5slab_native number;  // Each number is one of these.
  bool is_magnitude;
};

// `field` names the field to take if the type is a compound, with dots leading into nested ones.
// Complex numbers give their magnitude.
ReducedType reduced_type(const Type& stored, const std::string& field);

}  // namespace h5slab::tools
