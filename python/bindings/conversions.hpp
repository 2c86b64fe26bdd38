// Converts between Python's objects and the arguments of the C API.
#pragma once

#include <cstring>
#include <span>

#include "bindings.hpp"

namespace bindings {

// Borrows the bytes of a C-contiguous array, which cannot move or go away while this lives.
class Memory {
 public:
  enum class Access : std::uint8_t { read = PyBUF_SIMPLE, write = PyBUF_WRITABLE };

  explicit Memory(nb::handle array, Access access = Access::read) {
    if (PyObject_GetBuffer(array.ptr(), &view_, static_cast<int>(access)) != 0) {
      throw nb::python_error();
    }
  }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { PyBuffer_Release(&view_); }

  [[nodiscard]] void* data() const { return view_.buf; }
  [[nodiscard]] std::size_t nbytes() const { return view_.len; }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {static_cast<T*>(data()), nbytes() / sizeof(T)};
  }

 private:
  Py_buffer view_{};
};

// Refuses a name or a path that holds a NUL, at which HDF5 would silently cut it.
inline const char* c_string(const nb::bytes& text) {
  if (std::strlen(text.c_str()) != text.size()) throw nb::value_error("a name cannot hold a NUL");
  return text.c_str();
}

inline nb::bytes to_bytes(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

template <class Number>
nb::tuple to_tuple(const Number* numbers, std::size_t count) {
  nb::list items;
  for (const Number number : std::span(numbers, count)) items.append(number);
  return nb::tuple(items);
}

inline void* to_pointer(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr): Python has ints.
}

}  // namespace bindings
