#include <array>
#include <new>
#include <string>

#include "capi/common/boundary.hpp"

namespace slab {
namespace {

static_assert(static_cast<int>(Cause::bad_argument) == H5SLAB_ERROR_BAD_ARGUMENT &&
              static_cast<int>(Cause::denied) == H5SLAB_ERROR_DENIED);

// In the order of h5slab_status.
constexpr std::array kStatusNames{
    "ok",        "bad argument",   "no such file", "not HDF5",     "truncated", "corrupt",
    "not found", "out of range",   "short buffer", "unsupported",  "I/O error", "locked",
    "forbidden", "stale",          "limit",        "no memory",    "no device", "device fault",
    "cancelled", "internal error", "exists",       "access denied"};
static_assert(kStatusNames.size() == H5SLAB_ERROR_DENIED + 1);

thread_local std::string stored_message;
thread_local const char* last_message = "";

h5slab_status record(Cause cause, const char* message) noexcept {
  try {
    stored_message = message;
    last_message = stored_message.c_str();
  } catch (const std::bad_alloc&) {
    last_message = kStatusNames[static_cast<int>(cause)];
  }
  return static_cast<h5slab_status>(cause);
}

}  // namespace

h5slab_status status_of_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.cause(), error.what());
  } catch (const std::bad_alloc&) {
    return record(Cause::no_memory, "out of memory");
  } catch (const std::length_error&) {
    return record(Cause::no_memory, "out of memory");
  } catch (const std::exception& error) {
    return record(Cause::internal, error.what());
  } catch (...) {
    return record(Cause::internal, "an exception of an unknown type");
  }
}

}  // namespace slab

const char* h5slab_version() {
  return H5SLAB_VERSION_TEXT;
}

const char* h5slab_status_name(h5slab_status status) {
  const auto number = static_cast<std::size_t>(slab::number_of(status));
  return number < slab::kStatusNames.size() ? slab::kStatusNames[number] : "unknown status";
}

const char* h5slab_last_error() {
  return slab::last_message;
}
