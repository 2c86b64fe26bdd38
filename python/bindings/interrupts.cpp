#include "interrupts.hpp"

#include "gil.hpp"

namespace bindings {
namespace {

// Only the main thread uses it, with the GIL.
PyObject* interruption = nullptr;

// The library may get by without what it waited for, and then the call ends without an error.
int raise_if_still_kept(void* /*context*/) {
  return raise_interruption() ? -1 : 0;
}

}  // namespace

int is_interrupted() noexcept {
  if (!gets_signals() || !nb::is_alive()) return 0;
  const HeldGil held;
  if (interruption != nullptr || PyErr_Occurred() != nullptr) return 1;
  if (PyErr_CheckSignals() == 0) return 0;
  const nb::python_error raised;
  interruption = raised.value().inc_ref().ptr();
  Py_AddPendingCall(raise_if_still_kept, nullptr);
  return 1;
}

bool raise_interruption() {
  if (interruption != nullptr && gets_signals()) {
    const nb::object exception = nb::steal(std::exchange(interruption, nullptr));
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
  return PyErr_Occurred() != nullptr;
}

}  // namespace bindings
