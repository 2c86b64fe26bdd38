#include "base/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "base/per_process.hpp"

namespace slab {
namespace {

// Threads inherit the signal mask. Ours block everything, so that the program's handlers run on
// the program's threads.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

class Pool {
 public:
  void run(int threads, FunctionRef<void(int)> work) {
    Job job{.work = work, .threads = threads};
    std::unique_lock lock(mutex_);
    grow(threads - 1);
    waiting_.push_back(&job);
    lock.unlock();
    for (int helper = 1; helper < threads; ++helper) job_posted_.notify_one();

    call(job, 0, lock);
    std::erase(waiting_, &job);
    job.finished.wait(lock, [&] { return job.running == 0; });
    if (job.failure) std::rethrow_exception(job.failure);
  }

 private:
  struct Job {
    FunctionRef<void(int)> work;
    int threads;
    int started = 1;
    int running = 1;
    std::exception_ptr failure{};
    std::condition_variable finished{};
  };

  // Entered without the lock, and left with it.
  static void call(Job& job, int worker, std::unique_lock<std::mutex>& lock) {
    try {
      job.work(worker);
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!job.failure) job.failure = std::current_exception();
    }
    if (--job.running == 0) job.finished.notify_one();
  }

  void grow(int wanted) {
    for (; size_ < wanted; ++size_) {
      std::thread thread = start_thread([this] { serve(); });
      if (!thread.joinable()) return;  // The ones we have do the work.
      thread.detach();
    }
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "h5slab");
    std::unique_lock lock(mutex_);
    for (;;) {
      job_posted_.wait(lock, [this] { return !waiting_.empty(); });
      Job& job = *waiting_.front();
      const int worker = job.started++;
      ++job.running;
      if (job.started == job.threads) waiting_.pop_front();
      lock.unlock();
      call(job, worker, lock);
    }
  }

  std::mutex mutex_;  // Taken as a thread joins or leaves a job, never for a task.
  std::condition_variable job_posted_;
  std::deque<Job*> waiting_;
  int size_ = 0;
};

constinit ProcessGlobal<Pool> pool;

}  // namespace

std::thread start_thread(std::function<void()> work) {
  const SignalsBlocked blocked;
  try {
    return std::thread(std::move(work));
  } catch (const std::system_error&) {
    return {};
  }
}

void run_in_parallel(int threads, FunctionRef<void(int)> work) {
  if (threads <= 1) {
    work(0);
  } else {
    pool.get().run(std::min(threads, kMaxThreads), work);
  }
}

}  // namespace slab
