#include "base/parallel.hpp"

#include <thread>
#include <vector>

#include "support/testing.hpp"

namespace test {

TEST_CASE("workers take each task once, and only the caller reports progress", "[threads]") {
  std::vector<int> times_done(1000, 0);
  std::atomic<std::size_t> next = 0;
  std::atomic<int> reports_by_helpers = 0;
  const std::thread::id caller = std::this_thread::get_id();
  slab::run_workers(
      4,
      [&](slab::Worker& worker) {
        worker.take_numbered_tasks(next, times_done.size(),
                                   [&](std::size_t i) { ++times_done[i]; });
      },
      [&] { reports_by_helpers += std::this_thread::get_id() != caller ? 1 : 0; });
  CHECK(times_done == std::vector<int>(1000, 1));
  CHECK(reports_by_helpers == 0);
}

TEST_CASE("a report of progress that throws stops every worker", "[threads]") {
  const auto work_forever = [](slab::Worker& worker) {
    worker.take_tasks([] {
      std::this_thread::yield();
      return true;
    });
  };
  const auto cancel = [] { slab::fail(slab::Cause::cancelled, "enough"); };
  std::string message;
  try {
    slab::run_workers(4, work_forever, cancel);
  } catch (const std::exception& error) {
    message = error.what();
  }
  CHECK(message == "enough");
}

}  // namespace test
