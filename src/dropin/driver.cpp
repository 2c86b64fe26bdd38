#include "dropin/driver.hpp"

#include <sys/stat.h>

namespace slab::hdf5 {

bool has_native_connector(const Api& api, Hid dataset) {
  return !api.has_connectors || text_from(api.connector_name, dataset) == "native";
}

// The handle of sec2 is the descriptor of a regular file, and that of a driver for MPI is not.
bool may_be_shared(const Api& api, Hid dataset) {
  if (!api.may_use_mpi()) return false;
  if (!has_native_connector(api, dataset)) return true;
  const OwnedId file(api, api.file_of.checked(dataset));
  void* handle = nullptr;
  struct stat status{};
  return api.driver_handle(file, kDefault, &handle) < 0 || handle == nullptr ||
         ::fstat(*static_cast<const int*>(handle), &status) != 0 || !S_ISREG(status.st_mode);
}

unsigned intent_of(const Api& api, Hid file) {
  unsigned intent = 0;
  api.file_intent.checked(file, &intent);
  return intent;
}

// Each version has its own way to find the driver's number, but this way works in all.
bool has_sec2_driver(const Api& api, Hid file) {
  const OwnedId access(api, api.file_access.checked(file));
  const Hid driver = api.driver.checked(access);
  api.use_sec2.checked(access);
  return api.driver.checked(access) == driver;
}

}  // namespace slab::hdf5
