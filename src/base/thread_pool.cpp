#include "base/thread_pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/error.hpp"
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

constinit std::atomic<int (*)()> interrupt_check = nullptr;
thread_local bool is_own_thread = false;

[[noreturn]] void fail_interrupted() {
  fail(Cause::cancelled, "the wait for the server was interrupted");
}

class Pool {
 public:
  void run(int threads, FunctionRef<void(int)> work) {
    Job job{.work = work, .capacity = std::max(threads, default_thread_count())};
    std::fegetenv(&job.arithmetic);
    for (int worker = threads; --worker > 0;) job.free_seats.push_back(worker);
    std::unique_lock lock(mutex_);
    open_.push_back(&job);
    is_shared_ = ++job_count_ > 1;
    const int helpers = std::min(threads - 1, job.capacity - ++busy_);
    have_unseated(helpers);
    lock.unlock();
    for (int helper = 0; helper < helpers; ++helper) seat_offered_.notify_one();

    const bool is_nested = std::exchange(is_busy, true);
    call(job, lock, [&] { work(0); });
    is_busy = is_nested;
    std::erase(open_, &job);
    free_a_core();
    while (!job.finished.wait_for(lock, kInterruptionInterval, [&] { return job.running == 0; })) {
      if (job.failure || !std::exchange(job.has_waiting_helper, false)) continue;
      ++job.running;
      lock.unlock();
      call(job, lock, [this] { poll_interruption(); });
    }
    is_shared_ = --job_count_ > 1;
    if (job.failure) std::rethrow_exception(job.failure);
  }

  bool give_way() {
    if (seat.job == nullptr || seat.has_given_way || !is_shared_.load(std::memory_order_relaxed)) {
      return seat.has_given_way;
    }
    const std::scoped_lock lock(mutex_);
    const Job& job = *seat.job;
    const auto is_poorer = [&](const Job* other) {
      return !other->free_seats.empty() && other->staff + 1 < job.staff;
    };
    if (busy_ > job.capacity || std::ranges::any_of(open_, is_poorer)) {
      seat.has_given_way = true;
      leave(*seat.job);
    }
    return seat.has_given_way;
  }

  void poll_interruption() {
    if (seat.job != nullptr) {
      const std::scoped_lock lock(mutex_);
      seat.job->has_waiting_helper = true;
      if (seat.job->failure) fail_interrupted();
    }
    const auto is_interrupted = interrupt_check.load();
    if (!is_own_thread && is_interrupted != nullptr && is_interrupted() != 0) fail_interrupted();
  }

  // Between the two, this thread's core is another's to use.
  bool lend_core() {
    if (!is_busy || seat.has_given_way) return false;
    const std::scoped_lock lock(mutex_);
    free_a_core();
    return true;
  }
  void reclaim_core() {
    const std::scoped_lock lock(mutex_);
    ++busy_;
  }

 private:
  struct Job {
    FunctionRef<void(int)> work;
    int capacity;                   // It gets no helper while this many threads are busy.
    std::vector<int> free_seats{};  // These are the workers' numbers that nobody has.
    int staff = 1;                  // It counts those that run, and have not given way.
    int running = 1;
    bool has_waiting_helper = false;
    std::fenv_t arithmetic{};  // Helpers adopt the caller's, so no result depends on the thread.
    std::exception_ptr failure{};
    std::condition_variable finished{};
  };

  // A helper has a seat while it works.
  struct Seat {
    Job* job;
    bool has_given_way;
  };
  static inline thread_local Seat seat{};
  static inline thread_local bool is_busy = false;  // It is one of `busy_`.

  // It is entered without the lock, and left with it.
  static void call(Job& job, std::unique_lock<std::mutex>& lock, FunctionRef<void()> work) {
    try {
      work();
      lock.lock();
    } catch (...) {
      lock.lock();
      if (!job.failure) job.failure = std::current_exception();
    }
    if (--job.running == 0) job.finished.notify_one();
  }

  void leave(Job& job) {
    --job.staff;
    --busy_;
  }

  [[nodiscard]] Job* neediest() const {
    Job* found = nullptr;
    for (Job* job : open_) {
      const bool has_room = !job->free_seats.empty() && busy_ < job->capacity;
      if (has_room && (found == nullptr || job->staff < found->staff)) found = job;
    }
    return found;
  }

  void free_a_core() {
    --busy_;
    if (neediest() == nullptr) return;
    have_unseated(1);
    seat_offered_.notify_one();
  }

  void have_unseated(int wanted) {
    for (; unseated_ < wanted; ++unseated_) {
      std::thread thread = start_thread([this] { serve(); });
      if (!thread.joinable()) return;  // The ones we have do the work.
      thread.detach();
    }
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "h5slab");
    is_busy = true;  // A helper is busy whenever it runs a job's code.
    std::unique_lock lock(mutex_);
    for (;;) {
      seat_offered_.wait(lock, [this] { return neediest() != nullptr; });
      Job& job = *neediest();
      const int worker = job.free_seats.back();
      job.free_seats.pop_back();
      ++job.staff;
      ++job.running;
      ++busy_;
      --unseated_;
      lock.unlock();
      seat = {&job, false};
      std::fesetenv(&job.arithmetic);
      call(job, lock, [&] { job.work(worker); });
      ++unseated_;
      if (std::exchange(seat, {}).has_given_way) {
        job.free_seats.push_back(worker);
      } else {
        leave(job);
      }
    }
  }

  std::mutex mutex_;  // A task takes it only while several jobs run.
  std::condition_variable seat_offered_;
  std::vector<Job*> open_;  // The callers of these jobs are still at work.
  int job_count_ = 0;
  std::atomic<bool> is_shared_ = false;
  int busy_ = 0;      // It counts callers and helpers.
  int unseated_ = 0;  // So many threads of the pool have no job.
};

constinit ProcessGlobal<Pool> pool;

}  // namespace

std::thread start_thread(std::function<void()> work) {
  const SignalsBlocked blocked;
  try {
    return std::thread([work = std::move(work)] {
      is_own_thread = true;
      work();
    });
  } catch (const std::system_error&) {
    return {};
  }
}

CoreLoan::CoreLoan() : is_lent_(pool.get().lend_core()) {}

CoreLoan::~CoreLoan() {
  if (is_lent_) pool.get().reclaim_core();
}

void poll_interruption() {
  pool.get().poll_interruption();
}

void set_interrupt_check(int (*is_interrupted)()) {
  interrupt_check = is_interrupted;
}

bool give_way() {
  return pool.get().give_way();
}

void run_in_parallel(int threads, FunctionRef<void(int)> work) {
  if (threads <= 1) {
    work(0);
  } else {
    pool.get().run(std::min(threads, kMaxThreads), work);
  }
}

}  // namespace slab
