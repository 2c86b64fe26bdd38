#include "base/cpu_count.hpp"

#include <sched.h>

#include <fstream>

#include "base/cgroup.hpp"
#include "support/testing.hpp"

namespace test {

TEST_CASE("the tightest cgroup quota counts, in both versions") {
  const peer::TemporaryFolder folder;
  const auto put = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    std::ofstream(folder / name) << text;
  };
  const auto quota = [&](const char* membership) {
    put("membership", membership);
    return slab::cgroup_cpu_quota(folder / "membership", folder / "mount").value_or(0);
  };
  put("mount/cpu.max", "max 100000\n");
  put("mount/a/cpu.max", "250000 100000\n");
  put("mount/a/b/cpu.max", "800000 100000\n");
  put("mount/cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
  put("mount/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  CHECK(quota("0::/\n") == 0);
  CHECK(quota("0::/a/b\n") == 3);
  CHECK(quota("5:cpuset:/a\n4:cpu,cpuacct:/job\n") == 1);
  CHECK(quota("") == 0);

  const auto memory = [&](const char* membership) {
    put("membership", membership);
    return slab::cgroup_memory_limit(folder / "membership", folder / "mount").value_or(0);
  };
  put("mount/a/memory.max", "5000\n");
  put("mount/a/b/memory.max", "max\n");
  put("mount/memory/job/memory.limit_in_bytes", "7000\n");
  CHECK(memory("0::/\n") == 0);
  CHECK(memory("0::/a/b\n") == 5000);
  CHECK(memory("5:cpuset:/a\n4:memory:/job\n") == 7000);
}

TEST_CASE("the affinity mask bounds the default thread count") {
  const ScopedEnvironment unset("H5SLAB_THREADS", "");
  CHECK(succeeds_in_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && slab::default_thread_count() == 1;
  }));
}

}  // namespace test
