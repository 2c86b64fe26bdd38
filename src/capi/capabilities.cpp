// These concern what this build of the library has to work with.

#include "capi/common/boundary.hpp"
#include "codec/known_filters.hpp"
#include "libhdf5/module.hpp"
#include "libhdf5/plugin_folders.hpp"

using namespace slab;

h5slab_status h5slab_get_libhdf5_version(int* major, int* minor, int* release) {
  return guarded([&] {
    const std::array<unsigned, 3> version = Libhdf5Lock()->version();
    *required(major, "the major number") = static_cast<int>(version[0]);
    *required(minor, "the minor number") = static_cast<int>(version[1]);
    *required(release, "the release number") = static_cast<int>(version[2]);
  });
}

int h5slab_filter_is_native(int id) {
  return std::in_range<std::uint16_t>(id) && has_codec(static_cast<std::uint16_t>(id)) ? 1 : 0;
}

h5slab_status h5slab_plugin_folder_add(const char* path) {
  return guarded([&] {
    if (*required(path, "the path") == '\0') fail(Cause::bad_argument, "the path is empty");
    add_plugin_folder(path);
  });
}
