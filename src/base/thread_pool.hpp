// The process's worker threads. They start on demand, and again in a forked child. Jobs reach them
// through run_workers() in base/parallel.hpp.
#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include "base/cpu_count.hpp"
#include "base/function_ref.hpp"

namespace slab {

// Calls work(0) on this thread and work(1) ... work(threads - 1) on the pool, and returns when all
// have returned. Calls that have not started by the time work(0) returns are dropped, so the calls
// must share one supply of tasks; in return, a busy pool never delays anyone, and nesting is safe.
// Rethrows the first exception. With one thread, the pool is not touched.
//
// Jobs that run at the same time share the cores: a helper joins the one with the fewest threads,
// and none joins while all cores are taken.
void run_in_parallel(int threads, FunctionRef<void(int worker)> work);

// A worker other than 0 calls this between its tasks. It returns whether the cores are overfull, or
// another job has more need of this thread. After true the worker must return, and its number may
// be given out again.
bool give_way();

// A worker that is going to sleep makes one of these. While it lives, another job may have its
// core.
class CoreLoan {
 public:
  CoreLoan();
  CoreLoan(const CoreLoan&) = delete;
  CoreLoan& operator=(const CoreLoan&) = delete;
  ~CoreLoan();

 private:
  bool is_lent_;
};

// A thread that waits for something that may take very long calls this about so often. It fails as
// "cancelled" if the job that the thread helps has failed, or if the program's check says so. While
// a job's helpers call it, their waiting caller asks that check for them.
inline constexpr std::chrono::milliseconds kInterruptionInterval(100);
void poll_interruption();
void set_interrupt_check(int (*is_interrupted)());

// Starts a thread outside the pool, which like the pool's takes no signals. It is not joinable if
// the system has no more threads to give.
std::thread start_thread(std::function<void()> work);

}  // namespace slab
