// Dimension scales, in the attributes that libhdf5's H5DS functions use. A dataset lists the scales
// of each axis, and each scale lists its users. Each function takes the files' turns itself.
#pragma once

#include <span>

#include "base/function_ref.hpp"
#include "ops/attributes.hpp"

namespace slab {

inline constexpr const char* kScaleListName = "DIMENSION_LIST";
inline constexpr const char* kUserListName = "REFERENCE_LIST";

bool is_dimension_scale(const Object& object);

// Returns whether both are scales, and differ at most in their users.
bool are_equal_scales(const Object& a, const Object& b);

// Returns whether an attribute of this name and type is a dataset's list of scales.
bool is_scale_list(std::string_view name, const Datatype& type);

// Passes each reference in such a list to `keeps`, which may change it, and drops it if that
// returns false. Returns whether any is left.
bool filter_scale_list(Column& list,
                       FunctionRef<bool(Index axis, const Datatype&, MutableBytes)> keeps);

struct ScaleUser {
  Object dataset;
  Index axis;
};

// Appends to a scale's list of users. They are in the scale's file.
void add_scale_users(const Object& scale, std::span<const ScaleUser> users);

}  // namespace slab
