#include "base/cgroup.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/per_process.hpp"

namespace slab {
namespace {

struct MemoryOfProcess {
  std::uint64_t nbytes =
      std::min(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
               cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup").value_or(UINT64_MAX));
};
constinit ProcessGlobal<MemoryOfProcess> memory_of_process;

}  // namespace

void for_each_cgroup(const std::filesystem::path& membership, const std::filesystem::path& mount,
                     const std::string& controller,
                     FunctionRef<void(const std::filesystem::path&)> visit) {
  std::ifstream lines(membership);
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    const bool governs =
        ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !governs) continue;
    std::filesystem::path cgroup = mount / controllers;
    visit(cgroup);
    for (const auto& part : std::filesystem::path(path).relative_path()) visit(cgroup /= part);
  }
}

std::optional<std::uint64_t> cgroup_memory_limit(const std::filesystem::path& membership,
                                                 const std::filesystem::path& mount) {
  std::optional<std::uint64_t> tightest;
  for_each_cgroup(membership, mount, "memory", [&](const std::filesystem::path& cgroup) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      std::uint64_t limit = 0;
      if (std::ifstream(cgroup / name) >> limit)
        tightest = std::min(limit, tightest.value_or(limit));
    }
  });
  return tightest;
}

std::uint64_t usable_memory_nbytes() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min<std::uint64_t>(memory_of_process.get().nbytes, address_space.rlim_cur);
}

}  // namespace slab
