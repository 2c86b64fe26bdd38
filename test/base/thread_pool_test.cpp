#include "base/thread_pool.hpp"

#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <latch>

#include "base/error.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

// Returns only if all the workers run at the same time.
bool all_meet(int threads) {
  std::latch meeting(threads);
  std::atomic<int> sum = 0;
  slab::run_in_parallel(threads, [&](int worker) {
    sum += worker;
    meeting.arrive_and_wait();
  });
  return sum == threads * (threads - 1) / 2;
}

}  // namespace

TEST_CASE("the pool runs workers side by side", "[threads]") {
  CHECK(all_meet(1));
  CHECK(all_meet(9));
}

TEST_CASE("helpers round as their caller does now", "[threads]") {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    std::latch meeting(3);
    std::atomic<int> alike = 0;
    slab::run_in_parallel(3, [&](int /*worker*/) {
      meeting.arrive_and_wait();
      if (std::fegetround() == mode) ++alike;
    });
    CHECK(alike == 3);
  }
}

TEST_CASE("the pool starts anew in a forked child") {
  REQUIRE(all_meet(4));
  CHECK(succeeds_in_child([] { return all_meet(4); }));
  CHECK(all_meet(4));
}

TEST_CASE("a worker's error reaches the caller after all have stopped", "[threads]") {
  std::latch meeting(3);
  std::atomic<int> finished = 0;
  require_error(H5SLAB_ERROR_IO, {"from a helper"}, [&] {
    slab::run_in_parallel(3, [&](int worker) {
      meeting.arrive_and_wait();
      if (worker == 1) slab::fail(slab::Cause::io, "from a helper");
      ++finished;
    });
  });
  CHECK(finished == 2);
}

TEST_CASE("two jobs come to share the cores equally", "[threads]") {
  const ScopedEnvironment cores("H5SLAB_THREADS", "6");
  std::array<std::atomic<int>, 2> at_work{};
  std::atomic<bool> is_over = false;
  const auto run_job = [&](int job) {
    slab::run_in_parallel(6, [&](int worker) {
      ++at_work[job];
      while (!is_over && (worker == 0 || !slab::give_way())) std::this_thread::yield();
      --at_work[job];
    });
  };
  const auto come_to = [&](int first, int second) {
    for (int i = 0; i < 20000; ++i, std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      if (at_work[0] == first && at_work[1] == second) return true;
    }
    return false;
  };
  const std::jthread first(run_job, 0);
  CHECK(come_to(6, 0));
  const std::jthread second(run_job, 1);
  CHECK(come_to(3, 3));
  is_over = true;
}

TEST_CASE("workers that sleep lend their cores to another job", "[threads]") {
  const ScopedEnvironment cores("H5SLAB_THREADS", "4");
  std::latch asleep(4);
  std::latch alarm(1);
  const std::jthread sleeper([&] {
    slab::run_in_parallel(4, [&](int /*worker*/) {
      const slab::CoreLoan loan;
      asleep.count_down();
      alarm.wait();
    });
  });
  asleep.wait();
  CHECK(all_meet(4));
  alarm.count_down();
}

TEST_CASE("jobs nest without deadlock", "[threads]") {
  std::atomic<int> outer = 0;
  std::atomic<int> done = 0;
  slab::run_in_parallel(4, [&](int /*worker*/) {
    while (outer++ < 50) {
      std::atomic<int> inner = 0;
      slab::run_in_parallel(4, [&](int /*worker*/) {
        while (inner++ < 20) ++done;
      });
    }
  });
  CHECK(done == 1000);
}

}  // namespace test
