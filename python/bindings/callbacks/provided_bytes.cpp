#include "callbacks/provided_bytes.hpp"

#include <string>

#include "gil.hpp"

namespace bindings {
namespace {

// While Python shuts down, it never gives the GIL to a thread that it does not know.
bool can_get_gil() {
  return Py_IsInitialized() != 0 || PyGILState_GetThisThreadState() != nullptr;
}

template <class T>
void delete_with_gil(const T* holder) {
  if (!can_get_gil()) return;
  const HeldGil held;
  delete holder;
}

// A writer may call its source while it has libhdf5's lock. The garbage collector must not run
// then, since closing a forgotten file would wait for that same lock. The GIL guards the count.
class PausedCollector {
 public:
  PausedCollector() {
    if (count++ == 0) was_enabled = PyGC_Disable() != 0;
  }
  PausedCollector(const PausedCollector&) = delete;
  PausedCollector& operator=(const PausedCollector&) = delete;
  ~PausedCollector() {
    if (--count == 0 && was_enabled) PyGC_Enable();
  }

 private:
  static inline int count = 0;
  static inline bool was_enabled = false;
};

// Lends the library's memory to Python for the length of one call.
class LentView {
 public:
  LentView(std::span<const std::byte> bytes, int access)
      : view_(nb::steal(
            PyMemoryView_FromMemory(const_cast<char*>(reinterpret_cast<const char*>(bytes.data())),
                                    static_cast<Py_ssize_t>(bytes.size()), access))) {
    if (!view_.is_valid()) throw nb::python_error();
  }
  LentView(const LentView&) = delete;
  LentView& operator=(const LentView&) = delete;
  ~LentView() {
    if (!nb::steal(PyObject_CallMethod(view_.ptr(), "release", nullptr)).is_valid()) PyErr_Clear();
  }

  [[nodiscard]] nb::handle get() const { return view_; }

 private:
  nb::object view_;
};

class ObjectSource final : public h5slab::Source {
 public:
  explicit ObjectSource(nb::handle source)
      : source_(nb::borrow(source)),
        name_(nb::cast<nb::str>(source.attr("name")).c_str()),
        is_slow_(nb::cast<bool>(source.attr("is_slow"))),
        writes_(nb::cast<bool>(source.attr("writes"))) {}
  ObjectSource(const ObjectSource&) = delete;
  ObjectSource& operator=(const ObjectSource&) = delete;
  ~ObjectSource() override {
    const nb::error_scope unchanged;
    PyObject_SetAttrString(source_.ptr(), "is_released", Py_True);
  }

  [[nodiscard]] const char* name() const override { return name_.c_str(); }
  [[nodiscard]] bool is_slow() const override { return is_slow_; }

  // It has a lock of its own, but a slow object gains by the order in which the library takes
  // turns.
  [[nodiscard]] bool is_thread_safe() const override { return !is_slow_; }

  std::uint64_t size() override {
    std::uint64_t nbytes = 0;
    in_python([&] { nbytes = nb::cast<std::uint64_t>(call("size")); });
    return nbytes;
  }
  std::size_t read(std::uint64_t offset, std::span<std::byte> out) override {
    std::size_t nbytes = 0;
    in_python([&] {
      nbytes = nb::cast<std::size_t>(call("read", offset, LentView(out, PyBUF_WRITE).get()));
    });
    return nbytes;
  }
  void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    in_python([&] { call("write", offset, LentView(bytes, PyBUF_READ).get()); });
  }
  void resize(std::uint64_t nbytes) override {
    in_python([&] { call("resize", nbytes); });
  }
  void flush() override {
    in_python([&] { call("flush"); });
  }

 private:
  template <class... Args>
  nb::object call(const char* method, Args... arguments) {
    return call_back(nb::borrow<nb::callable>(source_.attr(method)), nb::make_tuple(arguments...));
  }

  // Only the text of an exception can cross the library. The source keeps the rest.
  template <class Action>
  void in_python(const Action& action) {
    if (!can_get_gil()) throw std::runtime_error("Python is shutting down");
    const HeldGil held;
    std::optional<PausedCollector> paused;
    if (writes_) paused.emplace();
    try {
      writes_ ? putting_off_ctrl_c(action) : action();
    } catch (const nb::python_error& error) {
      throw std::runtime_error(note_failure(error));
    }
  }

  // A failure in the middle of a commit, or of undoing, can cost the earlier changes. So Ctrl-C is
  // left for the call's own next look, unless it comes twice. Any method may be repeated.
  template <class Action>
  static void putting_off_ctrl_c(const Action& action) {
    try {
      return action();
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_KeyboardInterrupt)) throw;
    }
    action();
    PyErr_SetInterrupt();
  }

  [[nodiscard]] std::string note_failure(const nb::python_error& error) {
    try {
      return nb::cast<nb::bytes>(call("note_failure", error.value())).c_str();
    } catch (const nb::python_error&) {
      return nb::type_name(error.type()).c_str();
    }
  }

  nb::object source_;
  std::string name_;
  bool is_slow_;
  bool writes_;
};

}  // namespace

std::shared_ptr<const Memory> borrow_for_any_thread(nb::handle buffer) {
  return {new Memory(buffer), delete_with_gil<Memory>};
}

std::shared_ptr<h5slab::Source> wrap_object_source(nb::handle source) {
  return {new ObjectSource(source), delete_with_gil<ObjectSource>};
}

}  // namespace bindings
