// These helpers own libhdf5's identifiers, and turn its errors into ours.
#pragma once

#include <hdf5.h>

#include <exception>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "select/shape.hpp"

namespace slab {

// While one lives, libhdf5 prints no errors. The program may share it, so its setting comes back.
class QuietErrors {
 public:
  QuietErrors();
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
  bool was_saved_;
};

// No exception may pass through libhdf5, so a callback leaves its own here for checked() to throw.
void keep_callback_failure() noexcept;

// Throws the failure that a callback has kept, if any. Otherwise, if `failed`, throws libhdf5's
// error with this cause.
void check_call(bool failed, Cause cause);

template <class Result>
Result checked(Result result, Cause cause = Cause::corrupt) {
  check_call(result < 0, cause);
  return result;
}

// An Id owns an identifier of any kind. Given a negative one, its constructor throws as checked()
// does.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id, Cause cause = Cause::corrupt);
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id();

  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }
  operator hid_t() const { return id_; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

haddr_t address_of(hid_t object);

// Returns what H5Oopen would.
hid_t open_by_address(hid_t file, haddr_t address);

inline std::vector<hsize_t> to_sizes(Coordinates coordinates) {
  return {coordinates.begin(), coordinates.end()};
}

}  // namespace slab
