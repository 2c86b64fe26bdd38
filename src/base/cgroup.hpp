#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/function_ref.hpp"

namespace slab {

// Visits the folders under `mount` of the cgroups that may limit what `controller` governs: those
// that `membership` names, in the format of /proc/self/cgroup, and their ancestors. It understands
// cgroup versions 1 and 2.
void for_each_cgroup(const std::filesystem::path& membership, const std::filesystem::path& mount,
                     const std::string& controller,
                     FunctionRef<void(const std::filesystem::path&)> visit);

// Returns the tightest limit on memory among those cgroups.
std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& membership,
                                                 const std::filesystem::path& mount);

// Returns the least of the machine's memory, the cgroups' limits and that on the address space.
std::uint64_t usable_memory_nbytes();

}  // namespace slab
