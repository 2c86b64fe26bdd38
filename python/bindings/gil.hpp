// Calling the library while other Python threads run.
//
// Every call on a file must release the GIL, however short it is: it may wait for its turn behind
// one whose progress callback is waiting for the GIL.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <memory>
#include <optional>

#include "bindings.hpp"

namespace bindings {

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { acquire(); }

  // Returns false if a signal's handler raised an exception, which is then pending.
  bool run_signal_handlers() {
    acquire();
    const bool is_quiet = PyErr_CheckSignals() == 0;
    thread_ = PyEval_SaveThread();
    return is_quiet;
  }

  // Runs `action` with the GIL, and releases it again.
  template <class Action>
  auto with_gil(const Action& action) {
    acquire();
    const auto release = [](ReleasedGil* it) { it->thread_ = PyEval_SaveThread(); };
    const std::unique_ptr<ReleasedGil, decltype(release)> held(this, release);
    return action();
  }

 private:
  // At exit, Python before 3.14 ends a daemon thread here by unwinding it, which would abort.
  void acquire() const noexcept {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      while (true) ::pause();
    }
  }

  PyThreadState* thread_ = PyEval_SaveThread();
};

// Holds the GIL on any thread, even one of the library's own.
class HeldGil {
 public:
  HeldGil() noexcept {
    try {
      state_ = PyGILState_Ensure();
    } catch (...) {  // ReleasedGil tells why.
      while (true) ::pause();
    }
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_{};
};

inline bool gets_signals() {
  return ::syscall(SYS_gettid) == ::getpid();  // glibc has had gettid only since 2.30.
}

template <class Call>
auto without_gil(const Call& call) {
  const ReleasedGil released;
  return call();
}

// Calls Python from within the library, whose frames a daemon thread cannot unwind at exit.
inline nb::object call_back(const nb::callable& function, const nb::tuple& arguments) {
  const PyObject* result = nullptr;
  try {
    result = PyObject_CallObject(function.ptr(), arguments.ptr());
  } catch (...) {
    while (true) ::pause();
  }
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

// Closing values on a GPU waits for its work, which may itself wait for another Python thread. So
// the objects of this class for which `IsOnGpu` holds are destroyed without the GIL.
template <auto IsOnGpu, class T>
void close_without_gil(const nb::class_<T>& bound) {
  auto* const type = reinterpret_cast<PyTypeObject*>(bound.ptr());
  static const destructor deallocate = type->tp_dealloc;
  type->tp_dealloc = [](PyObject* self) {
    const auto [is_ready, is_owner] = nb::inst_state(self);
    if (!is_ready || !is_owner || !IsOnGpu(*nb::inst_ptr<T>(self))) return deallocate(self);
    std::optional<T> last(std::move(*nb::inst_ptr<T>(self)));
    deallocate(self);
    without_gil([&] { last.reset(); });
  };
}

// A progress callback that lets Ctrl-C cancel the call.
class SignalWatch {
 public:
  static int on_progress(std::uint64_t /*done*/, std::uint64_t /*total*/, void* context) {
    return static_cast<SignalWatch*>(context)->is_interrupted() ? 1 : 0;
  }

  [[nodiscard]] bool was_interrupted() const { return was_interrupted_; }

 private:
  using Clock = std::chrono::steady_clock;

  // Beside a busy Python thread, taking the GIL costs 5 ms.
  static constexpr std::chrono::milliseconds kInterval{100};

  bool is_interrupted() {
    if (!was_interrupted_ && Clock::now() >= next_look_) {
      was_interrupted_ = gets_signals() && !released_.run_signal_handlers();
      next_look_ = Clock::now() + kInterval;
    }
    return was_interrupted_;
  }

  ReleasedGil released_;
  Clock::time_point next_look_ = Clock::now() + kInterval;
  bool was_interrupted_ = false;
};

// Passes read or write options to `call`, without the GIL. What a signal's handler raises comes out
// in place of the call's own failure.
template <class Options, class Call>
void interruptibly(int threads, const Call& call) {
  {
    SignalWatch watch;
    auto options = h5slab::defaults<Options>();
    options.threads = threads;
    options.progress = SignalWatch::on_progress;
    options.progress_context = &watch;
    try {
      call(&options);
    } catch (const h5slab::Error&) {
      if (!watch.was_interrupted()) throw;
    }
    if (!watch.was_interrupted()) return;
  }
  throw nb::python_error();
}

}  // namespace bindings
