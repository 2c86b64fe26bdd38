// What every function of the C API does on the way in and out.
#pragma once

#include <h5slab.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace slab {

// Records the exception in flight as this thread's last error.
h5slab_status status_of_current_exception() noexcept;

// No exception leaves.
template <class Action>
h5slab_status guarded(const Action& action) noexcept {
  try {
    action();
    return H5SLAB_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(Cause::bad_argument, "{} is NULL", name);
  return pointer;
}

// An array of no items may be NULL.
template <class T>
std::span<const T> items(const T* first, std::size_t count, const char* name) {
  return {count > 0 ? required(first, name) : first, count};
}

inline void require_zero(int reserved) {
  if (reserved != 0) fail(Cause::unsupported, "the options' reserved field is set");
}

inline std::size_t checked_rank(int rank) {
  if (rank < 0 || rank > H5SLAB_MAX_RANK) {
    fail(Cause::bad_argument, "expected a rank from 0 to {}, found {}", H5SLAB_MAX_RANK, rank);
  }
  return rank;
}

// `name` is that of the items, in the plural.
template <class Items>
const auto& item_at(const Items& all, std::size_t i, const char* name) {
  if (i >= all.size()) {
    fail(Cause::out_of_range, "there are {} {}, so none has the number {}", all.size(), name, i);
  }
  return all[i];
}

// Sets `*out` to a new handle made from what `make` returns, or to null.
template <class Handle, class Make>
h5slab_status open_handle(Handle** out, const Make& make) noexcept {
  return guarded([&] {
    *required(out, "the place for the new handle") = nullptr;
    *out = new Handle{make()};
  });
}

template <class Handle>
h5slab_status close_handle(Handle* handle) noexcept {
  delete handle;
  return H5SLAB_OK;
}

// A C caller can pass any number for an enum, which in C++ it would be undefined even to load.
template <class Enum>
int number_of(const Enum& value) {
  static_assert(sizeof value == sizeof(int));
  return load<int>(reinterpret_cast<const Byte*>(&value));
}

// From a C enum to ours, which has the same values from 0 to `last`.
template <class Ours, class Enum>
Ours checked_enum(const Enum& value, Ours last, const char* name) {
  const int number = number_of(value);
  if (number < 0 || number > static_cast<int>(last)) {
    fail(Cause::bad_argument, "there is no {} {}", name, number);
  }
  return static_cast<Ours>(number);
}

inline std::size_t struct_size_of(const void* versioned, const char* name) {
  const auto size = load<std::size_t>(static_cast<const Byte*>(required(versioned, name)));
  if (size < sizeof size || size > 65536 || size % sizeof size != 0) {
    fail(Cause::bad_argument, "{}: struct_size is {}; set it to the struct's sizeof", name, size);
  }
  return size;
}

// Reads a struct from a caller that may have been built against an older or a newer header.
template <class Struct>
Struct import_struct(const Struct* given, const char* name) {
  Struct result{};
  if (given == nullptr) return result;
  const Bytes bytes(reinterpret_cast<const Byte*>(given), struct_size_of(given, name));
  const std::size_t known = std::min(bytes.size(), sizeof result);
  if (std::ranges::any_of(bytes.subspan(known), [](Byte byte) { return byte != 0; })) {
    fail(Cause::unsupported, "{}: a field is set that h5slab {} does not know", name,
         h5slab_version());
  }
  std::memcpy(&result, given, known);
  return result;
}

// Imports each struct of a caller's array, and passes it to `action`. `noun` names one in messages.
template <class Struct, class Action>
void for_each_struct(const Struct* array, std::size_t count, const std::string& noun,
                     const Action& action) {
  const std::string name = "the " + noun;
  const auto* next = reinterpret_cast<const Byte*>(array);
  for (std::size_t i = 0; i < count; ++i) {
    in_context([&] { return fmt::format("{} {}", noun, i); },
               [&] {
                 const auto* given = reinterpret_cast<const Struct*>(next);
                 next += struct_size_of(given, name.c_str());
                 action(import_struct(given, name.c_str()));
               });
  }
}

// Fills as much of the caller's struct as it has, and zeroes what we do not know of.
template <class Struct>
void export_struct(Struct value, Struct* out, const char* name) {
  value.struct_size = struct_size_of(out, name);
  std::memset(static_cast<void*>(out), 0, value.struct_size);
  std::memcpy(out, &value, std::min(value.struct_size, sizeof value));
}

}  // namespace slab
