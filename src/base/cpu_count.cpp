#include "base/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>

#include "base/arithmetic.hpp"
#include "base/cgroup.hpp"
#include "base/per_process.hpp"

namespace slab {
namespace {

namespace fs = std::filesystem;

std::optional<int> quota_of(const fs::path& cgroup) {
  std::int64_t quota = 0;  // "max" and -1 both mean none.
  std::int64_t period = 0;
  if (std::ifstream version2(cgroup / "cpu.max"); version2) {
    version2 >> quota >> period;
  } else {
    std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;
    std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<std::int64_t>(ceil_div(quota, period), kMaxThreads));
}

int affinity_cpu_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::thread::hardware_concurrency());
}

struct ProcessQuota {
  int cpus = cgroup_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(kMaxThreads);
};
constinit ProcessGlobal<ProcessQuota> process_quota;

int parse_thread_count(std::string_view text) {
  std::string_view digits = text;
  while (digits.starts_with(' ')) digits.remove_prefix(1);
  while (digits.ends_with(' ')) digits.remove_suffix(1);
  int count = 0;
  if (digits.empty()) return count;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  if (error != std::errc() || end != digits.end() || count < 0) {
    fail(Cause::bad_argument, "H5SLAB_THREADS must be a number of threads, found {}", quote(text));
  }
  return count;
}

}  // namespace

std::optional<int> cgroup_cpu_quota(const fs::path& membership, const fs::path& mount) {
  std::optional<int> tightest;
  const auto consider = [&](const fs::path& cgroup) {
    if (const auto quota = quota_of(cgroup)) tightest = std::min(*quota, tightest.value_or(*quota));
  };
  for_each_cgroup(membership, mount, "cpu", consider);
  return tightest;
}

int default_thread_count() {
  const char* setting = std::getenv("H5SLAB_THREADS");
  const int asked = setting != nullptr ? parse_thread_count(setting) : 0;
  const int count = asked > 0 ? asked : std::min(affinity_cpu_count(), process_quota.get().cpus);
  return std::clamp(count, 1, kMaxThreads);
}

}  // namespace slab
