#include "base/thread_pool.hpp"

#include <atomic>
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
