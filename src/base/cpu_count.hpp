// How many threads to use when the caller does not say.
#pragma once

#include <filesystem>
#include <optional>

namespace slab {

inline constexpr int kMaxThreads = 1024;

// Returns H5SLAB_THREADS if that is set, and otherwise the CPUs that the affinity mask and the
// cgroup quota allow.
int default_thread_count();

// Returns the tightest CPU quota, rounded up, on the cgroups named in `membership` (the format of
// /proc/self/cgroup) and their ancestors under `mount`. It understands cgroup versions 1 and 2.
std::optional<int> cgroup_cpu_quota(const std::filesystem::path& membership,
                                    const std::filesystem::path& mount);

}  // namespace slab
