#include "libhdf5/module/calls.hpp"

#include <string>

namespace slab {
namespace {

thread_local std::exception_ptr callback_failure;
constinit int quiet_depth = 0;  // Only one thread at a time is in the module.

// The innermost message is the cause.
std::string libhdf5_error() {
  std::string message;
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_UPWARD,
      [](unsigned depth, const H5E_error2_t* error, void* text) {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
        return herr_t{0};
      },
      &message);
  H5Eclear2(H5E_DEFAULT);
  return message;
}

}  // namespace

QuietErrors::QuietErrors()
    : was_saved_(quiet_depth++ == 0 && H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_) >= 0) {
  if (was_saved_) H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

QuietErrors::~QuietErrors() {
  --quiet_depth;
  if (!was_saved_) return;
  H5Eclear2(H5E_DEFAULT);  // What a thread leaves there keeps libhdf5 from shutting down.
  H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_);
}

void keep_callback_failure() noexcept {
  if (!callback_failure) callback_failure = std::current_exception();
}

void check_call(bool failed, Cause cause) {
  if (callback_failure) std::rethrow_exception(std::exchange(callback_failure, nullptr));
  if (failed) {
    fail(cause, "libhdf5 {}.{} reports {}", H5_VERS_MAJOR, H5_VERS_MINOR, quote(libhdf5_error()));
  }
}

Id::Id(hid_t id, Cause cause) : id_(id) {
  try {
    checked(id, cause);
  } catch (...) {
    if (id >= 0) H5Idec_ref(id);
    throw;
  }
}

Id::~Id() {
  if (id_ < 0) return;
  const QuietErrors quiet;
  H5Idec_ref(id_);
}

haddr_t address_of(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info;
  haddr_t address = 0;
  checked(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  checked(H5VLnative_token_to_addr(object, info.token, &address));
  return address;
#else
  H5O_info_t info;
  checked(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  return info.addr;
#endif
}

hid_t open_by_address(hid_t file, haddr_t address) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_token_t token;
  checked(H5VLnative_addr_to_token(file, address, &token));
  return H5Oopen_by_token(file, token);
#else
  return H5Oopen_by_addr(file, address);
#endif
}

}  // namespace slab
