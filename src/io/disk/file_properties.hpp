// These things belong to a file besides its bytes, and would be lost if another file took its name.
#pragma once

#include <filesystem>

#include "io/descriptor.hpp"

namespace slab {

// Gives `file` the owner, the group, the permissions and the access control list of `model`, as far
// as this process may. Nobody gains a right that `model` denies them.
void take_rights(DescriptorView file, DescriptorView model);

// Does the same, and copies the other extended attributes too.
void take_properties(DescriptorView file, DescriptorView model);

// Returns whether the owner, the group, the permissions, the extended attributes and the flags are
// equal.
bool have_same_properties(DescriptorView a, DescriptorView b);

// Returns whether `path` is the file's only name, and nobody else has it open or mapped. It is
// false wherever that cannot be told, as on a network file system.
bool is_reached_only_by(DescriptorView file, const std::filesystem::path& path);

// Returns whether a file of that name is mounted somewhere by itself, which gives it a second name.
bool may_be_mounted(const std::filesystem::path& path);

}  // namespace slab
