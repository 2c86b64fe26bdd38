#include "dropin/driver.hpp"

#include <sys/stat.h>

namespace slab::hdf5 {

bool has_native_connector(const Api& api, Hid dataset) {
  return !api.has_connectors || text_from(api.connector_name, dataset) == "native";
}

// H5Fget_mpi_atomicity would tell MPI-IO too, but it takes the subfiling driver's data for
// MPI-IO's.
bool has_descriptor(const Api& api, Hid dataset) {
  if (!has_native_connector(api, dataset)) return false;
  const OwnedId file(api, api.file_of.checked(dataset));
  void* handle = nullptr;
  struct stat status{};
  return api.driver_handle(file, kDefault, &handle) >= 0 && handle != nullptr &&
         ::fstat(*static_cast<const int*>(handle), &status) == 0 && S_ISREG(status.st_mode);
}

// Each version has its own way to find the driver's number, but this way works in all.
bool has_sec2_driver(const Api& api, Hid file) {
  const OwnedId access(api, api.file_access.checked(file));
  const Hid driver = api.driver.checked(access);
  api.use_sec2.checked(access);
  return api.driver.checked(access) == driver;
}

}  // namespace slab::hdf5
