#include "capi/common/boundary.hpp"
#include "libhdf5/plugin_folders.hpp"

using namespace slab;

h5slab_status h5slab_plugin_folder_add(const char* path) {
  return guarded([&] {
    if (*required(path, "the path") == '\0') fail(Cause::bad_argument, "the path is empty");
    add_plugin_folder(path);
  });
}
