// The plugins of the Python package hdf5plugin link no libhdf5, and must be told where it is unless
// its symbols are global. Ours are not, so that another libhdf5 can share the process.

#include "libhdf5/module/plugins.hpp"

#include <dlfcn.h>
#include <hdf5.h>
#include <link.h>

#include <set>
#include <string>

namespace slab {
namespace {

std::set<std::string> loaded_libraries() {
  std::set<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*nbytes*/, void* found) {
        static_cast<std::set<std::string>*>(found)->emplace(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

void introduce_libhdf5_to(const std::string& path) {
  using Introduce = int(const char*);
  void* const library = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return;
  auto* const introduce = reinterpret_cast<Introduce*>(::dlsym(library, "init_filter"));
  Dl_info libhdf5{};
  if (introduce != nullptr && ::dlsym(library, "H5PLget_plugin_info") != nullptr &&
      ::dladdr(reinterpret_cast<void*>(&H5Zregister), &libhdf5) != 0) {
    introduce(libhdf5.dli_fname);
  }
  ::dlclose(library);
}

}  // namespace

bool is_filter_loaded(std::uint16_t id) {
  unsigned loading = 0;
  H5PLget_loading_state(&loading);
  H5PLset_loading_state(0);
  const bool is_loaded = H5Zfilter_avail(id) > 0;
  H5PLset_loading_state(loading);
  return is_loaded;
}

bool load_filter(std::uint16_t id) {
  if (is_filter_loaded(id)) return true;
  // One that was there before belongs to another libhdf5, and is left alone.
  const std::set<std::string> before = loaded_libraries();
  if (H5Zfilter_avail(id) <= 0) return false;
  for (const std::string& path : loaded_libraries()) {
    if (!before.contains(path)) introduce_libhdf5_to(path);
  }
  return true;
}

}  // namespace slab
