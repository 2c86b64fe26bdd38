// The process's worker threads. They start on demand, and again in a forked child.
#pragma once

#include <functional>
#include <thread>

#include "base/function_ref.hpp"

namespace slab {

inline constexpr int kMaxThreads = 1024;

// Calls work(0) on this thread and work(1) ... work(threads - 1) on the pool, and returns when all
// have returned. Calls that have not started by the time work(0) returns are dropped, so the calls
// must share one supply of tasks; in return, a busy pool never delays anyone, and nesting is safe.
// Rethrows the first exception. With one thread, the pool is not touched.
void run_in_parallel(int threads, FunctionRef<void(int worker)> work);

// A thread outside the pool, which like the pool's takes no signals. It is not joinable if the
// system has no more threads to give.
std::thread start_thread(std::function<void()> work);

}  // namespace slab
