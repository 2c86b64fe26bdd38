#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

Version version_of(FindFunction find) {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  Function<int(unsigned*, unsigned*, unsigned*)>(find, "H5get_libversion")
      .checked(&major, &minor, &release);
  const Version version{major, minor, release};
  if (version < Version{1, 10} || major > 2) {
    fail(Cause::unsupported, "expected libhdf5 1.10 to 2.x, found {}.{}.{}", major, minor, release);
  }
  return version;
}

QuietErrors::QuietErrors(const Api& api) : api_(api) {
  api.handler_is_modern.checked(kDefault, &is_modern_);
  if (is_modern_ != 0) {
    api.get_handler.checked(kDefault, &handler_, &context_);
    api.set_handler.checked(kDefault, nullptr, nullptr);
  } else {
    api.get_old_handler.checked(&handler_, &context_);
    api.set_old_handler.checked(nullptr, nullptr);
  }
}

QuietErrors::~QuietErrors() {
  api_.clear_errors(kDefault);
  if (is_modern_ != 0) {
    api_.set_handler(kDefault, handler_, context_);
  } else {
    api_.set_old_handler(handler_, context_);
  }
}

}  // namespace slab::hdf5
