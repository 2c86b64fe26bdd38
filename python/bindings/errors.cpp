// Turns the library's statuses into Python's exceptions.

#include <cerrno>
#include <cstring>
#include <system_error>

#include "bindings.hpp"
#include "callbacks/interrupts.hpp"
#include "callbacks/storage_options.hpp"

namespace bindings {
namespace {

PyObject* stale_error = nullptr;    // It lives as long as the process.
PyObject* io_error_hook = nullptr;  // So does this, which may put another exception in one's place.

PyObject* exception_for(h5slab_status status) {
  switch (status) {
    case H5SLAB_ERROR_BAD_ARGUMENT:
    case H5SLAB_ERROR_SHORT_BUFFER: return PyExc_ValueError;
    case H5SLAB_ERROR_NO_FILE: return PyExc_FileNotFoundError;
    case H5SLAB_ERROR_EXISTS: return PyExc_FileExistsError;
    case H5SLAB_ERROR_LOCKED: return PyExc_BlockingIOError;
    case H5SLAB_ERROR_DENIED:
    case H5SLAB_ERROR_FORBIDDEN: return PyExc_PermissionError;
    case H5SLAB_ERROR_NOT_FOUND: return PyExc_KeyError;
    case H5SLAB_ERROR_OUT_OF_RANGE: return PyExc_IndexError;
    case H5SLAB_ERROR_STALE: return stale_error;
    case H5SLAB_ERROR_NO_MEMORY: return PyExc_MemoryError;
    case H5SLAB_ERROR_NO_DEVICE:
    case H5SLAB_ERROR_DEVICE_FAULT:
    case H5SLAB_ERROR_INTERNAL: return PyExc_RuntimeError;
    default: return PyExc_OSError;
  }
}

// What a callback raised is the refusal's cause, or comes in its place if it is such as Ctrl-C.
nb::object with_credentials_failure(const nb::object& refusal) {
  nb::object failure = take_credentials_failure();
  if (failure.is_none()) return refusal;
  if (!nb::isinstance(failure, PyExc_Exception)) return failure;
  refusal.attr("__cause__") = failure;
  return refusal;
}

// Programs tell a full disk by the errno. The library has none, but ends its message as the system
// words it.
nb::object io_error(std::string_view message, const nb::object& text) {
  for (const int number : {ENOSPC, EDQUOT, EFBIG, EROFS, EIO}) {
    if (message.ends_with(": " + std::generic_category().message(number))) {
      return nb::handle(PyExc_OSError)(number, text);
    }
  }
  return nb::handle(PyExc_OSError)(text);
}

void translate(const std::exception_ptr& failure, void* /*context*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const h5slab::Error& error) {
    if (raise_interruption()) return;
    const nb::object message =
        nb::steal(PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "replace"));
    if (!message.is_valid()) return;
    nb::object exception = error.status() == H5SLAB_ERROR_IO
                               ? io_error(error.what(), message)
                               : nb::handle(exception_for(error.status()))(message);
    exception.attr("status") = h5slab_status_name(error.status());
    if (std::strstr(error.what(), "credentials callback failed") != nullptr) {
      exception = with_credentials_failure(exception);
    }
    if (error.status() == H5SLAB_ERROR_IO && io_error_hook != nullptr) {
      exception = nb::steal(PyObject_CallOneArg(io_error_hook, exception.ptr()));
      if (!exception.is_valid()) return;
    }
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  }
}

}  // namespace

void bind_errors(nb::module_& module) {
  // For a closed file, h5py raises either of the bases, depending on the call.
  stale_error = PyErr_NewExceptionWithDoc(
      "h5slab.StaleError",
      "An object can no longer be used, or can no longer give the values that it stands for.\n\n"
      "Its file is closed, or the parent process opened it for writing, or the object was deleted\n"
      "or rolled back. A pickle, a Dask array and an xarray variable raise it if their file has\n"
      "changed. It is both a `ValueError` and a `RuntimeError`.",
      nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError)).ptr(), nullptr);
  if (stale_error == nullptr) throw nb::python_error();
  module.attr("StaleError") = nb::handle(stale_error);
  module.def("set_io_error_hook", [](nb::callable hook) { io_error_hook = hook.release().ptr(); });
  nb::register_exception_translator(translate);
}

}  // namespace bindings
