// The worker loop, which all parallel work runs in. Workers draw on one supply of tasks. A failure
// of one stops all, helpers leave when another job has more need of their cores, and progress is
// reported on the calling thread alone.
#pragma once

#include <algorithm>
#include <atomic>

#include "base/arithmetic.hpp"
#include "base/cpu_count.hpp"
#include "base/thread_pool.hpp"

namespace slab {

// One thread's part in a call of run_workers().
class Worker {
 public:
  Worker(int number, const std::atomic<bool>& is_stopped, FunctionRef<void()> report_progress)
      : number_(number), is_stopped_(is_stopped), report_progress_(report_progress) {}

  // Returns 0 on the calling thread. The other workers are its helpers.
  [[nodiscard]] int number() const { return number_; }

  // Returns whether a worker has failed. What the others still do is then in vain.
  [[nodiscard]] bool is_stopped() const { return is_stopped_.load(std::memory_order_relaxed); }

  // Calls `do_next_task` until that returns false, which says that no task was left.
  // It ends early if the job is stopped or this helper gives way.
  template <class DoNextTask>
  void take_tasks(const DoNextTask& do_next_task, bool may_give_way = true) {
    while (!is_stopped()) {
      has_given_way_ = number_ != 0 && may_give_way && give_way();
      if (has_given_way_ || !do_next_task()) return;
      if (number_ == 0) report_progress_();
    }
  }

  // Calls do_task(i) for numbers below `count`, which the workers draw from `next`.
  template <class DoTask>
  void take_numbered_tasks(std::atomic<std::size_t>& next, std::size_t count, const DoTask& do_task,
                           bool may_give_way = true) {
    const auto do_next_task = [&] {
      const std::size_t task = next++;
      if (task < count) do_task(task);
      return task < count;
    };
    take_tasks(do_next_task, may_give_way);
  }

  // Returns whether this helper has lost its core. It must then wind up, and take no more tasks.
  [[nodiscard]] bool has_given_way() const { return has_given_way_; }

 private:
  int number_;
  const std::atomic<bool>& is_stopped_;
  FunctionRef<void()> report_progress_;
  bool has_given_way_ = false;
};

// Calls work(worker) on this thread and on at most `threads` - 1 helpers, waits for all, and
// rethrows the first exception. Only this thread is sure to run, so it must be able to take every
// task. It calls `report_progress` after each of its tasks, which may throw to cancel the job.
template <class Work, class ReportProgress>
void run_workers(int threads, const Work& work, const ReportProgress& report_progress) {
  std::atomic<bool> is_stopped = false;
  run_in_parallel(threads, [&](int number) {
    try {
      Worker worker(number, is_stopped, report_progress);
      work(worker);
    } catch (...) {
      is_stopped.store(true, std::memory_order_relaxed);
      throw;
    }
  });
}

template <class Work>
void run_workers(int threads, const Work& work) {
  run_workers(threads, work, [] {});
}

// Calls work(i, local) for every i below `count`. Each worker has a Local of its own, which may be
// costly to build up, so helpers stay to the end.
template <class Local, class Work>
void for_each_task(std::size_t count, int threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  run_workers(threads, [&](Worker& worker) {
    Local local;
    worker.take_numbered_tasks(
        next, count, [&](std::size_t i) { work(i, local); }, /*may_give_way=*/false);
  });
}

// Returns how many threads are worth waking for `tasks` that have `nbytes` in all.
// `most` is the caller's limit, or 0 for the default.
inline int threads_for(std::uint64_t nbytes, std::size_t tasks, int most) {
  constexpr std::uint64_t kWorthAThreadNbytes = 128 * kKiB;
  const auto useful = std::min<std::uint64_t>({nbytes / kWorthAThreadNbytes, tasks, kMaxThreads});
  return useful <= 1 ? 1
                     : std::min(static_cast<int>(useful), most > 0 ? most : default_thread_count());
}

// Does the same for tasks that mostly wait for a server, so that the cores are no limit.
inline int threads_for_requests(std::size_t tasks, int most) {
  constexpr int kUsual = 32;
  return static_cast<int>(std::clamp<std::size_t>(tasks, 1, most > 0 ? most : kUsual));
}

}  // namespace slab
