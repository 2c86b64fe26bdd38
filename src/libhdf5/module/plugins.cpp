// The plugins of the Python package hdf5plugin link no libhdf5, and must be told where it is. Each
// can serve only one, and importing the package, now or later, binds them all to h5py's. So we use
// a copy of our own.

#include "libhdf5/module/plugins.hpp"

#include <dlfcn.h>
#include <hdf5.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <vector>

namespace slab {
namespace {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*nbytes*/, void* found) {
        static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

// An UnlinkedPlugin holds the entry points of such a plugin. For any other library, `filter` is
// null.
struct UnlinkedPlugin {
  explicit UnlinkedPlugin(void* library) {
    if (library == nullptr) return;
    bind = reinterpret_cast<int (*)(const char*)>(::dlsym(library, "init_filter"));
    auto* const info = reinterpret_cast<const void* (*)()>(::dlsym(library, "H5PLget_plugin_info"));
    if (bind != nullptr && info != nullptr) filter = static_cast<const H5Z_class2_t*>(info());
  }

  int (*bind)(const char* libhdf5_path) = nullptr;
  const H5Z_class2_t* filter = nullptr;
};

// Returns the number of the filter, or 0 if the library is no such plugin.
H5Z_filter_t filter_of_unlinked_plugin(const std::string& path, int how_to_open) {
  void* const library = path.empty() ? nullptr : ::dlopen(path.c_str(), RTLD_LAZY | how_to_open);
  if (library == nullptr) return 0;
  const H5Z_class2_t* const filter = UnlinkedPlugin(library).filter;
  const H5Z_filter_t id = filter != nullptr ? filter->id : 0;
  ::dlclose(library);
  return id;
}

// This and the next return the plugin's path, or an empty one.
std::string find_loaded_plugin(std::uint16_t id) {
  for (const std::string& path : loaded_libraries()) {
    if (filter_of_unlinked_plugin(path, RTLD_NOLOAD) == id) return path;
  }
  return {};
}

// A library has to be loaded to tell its filter, so the answers are kept.
std::string find_installed_plugin(std::uint16_t id, PluginFolders folders) {
  static auto* const filters = new std::map<std::string, H5Z_filter_t>;
  for (const std::filesystem::path& folder : folders()) {
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      if (entry->path().extension() != ".so") continue;
      const auto [known, is_new] = filters->try_emplace(entry->path().string());
      if (is_new) known->second = filter_of_unlinked_plugin(known->first, RTLD_LOCAL);
      if (known->second == id) return known->first;
    }
  }
  return {};
}

// The loader knows the copy by its descriptor's number, which therefore stays taken.
void* load_private_copy(const std::string& path) {
  const int descriptor = ::memfd_create("h5slab plugin", MFD_CLOEXEC);
  if (descriptor < 0) return nullptr;
  const std::string copy = "/proc/self/fd/" + std::to_string(descriptor);
  std::error_code error;
  std::filesystem::copy_file(path, copy, std::filesystem::copy_options::overwrite_existing, error);
  void* const library = error ? nullptr : ::dlopen(copy.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) ::close(descriptor);
  return library;
}

bool register_private_copy(const std::string& path) {
  const UnlinkedPlugin plugin(load_private_copy(path));
  Dl_info libhdf5{};
  return plugin.filter != nullptr &&
         ::dladdr(reinterpret_cast<void*>(&H5Zregister), &libhdf5) != 0 &&
         plugin.bind(libhdf5.dli_fname) >= 0 && register_filter(*plugin.filter);
}

// HDF5_PLUGIN_PRELOAD=:: forbids it.
bool may_load_plugins() {
  unsigned loading = 0;
  H5PLget_loading_state(&loading);
  return (loading & H5PL_FILTER_PLUGIN) != 0;
}

// Tells a real filter from a stand-in.
bool has_decoder(std::uint16_t id) {
  unsigned abilities = 0;
  return H5Zget_filter_info(id, &abilities) >= 0 &&
         (abilities & H5Z_FILTER_CONFIG_DECODE_ENABLED) != 0;
}

}  // namespace

// A number keeps the name that it first got. libhdf5 measures the name when a dataset is created,
// and looks it up again when it stores the header.
bool register_filter(H5Z_class2_t filter) {
  static auto* const names = new std::map<H5Z_filter_t, std::string>;
  filter.name = names->try_emplace(filter.id, filter.name != nullptr ? filter.name : "")
                    .first->second.c_str();
  return H5Zregister(&filter) >= 0;
}

bool is_filter_loaded(std::uint16_t id) {
  unsigned loading = 0;
  H5PLget_loading_state(&loading);
  H5PLset_loading_state(0);
  const bool is_loaded = H5Zfilter_avail(id) > 0 && has_decoder(id);
  H5PLset_loading_state(loading);
  return is_loaded;
}

bool load_filter(std::uint16_t id, PluginFolders folders) {
  if (is_filter_loaded(id)) return true;
  if (!may_load_plugins()) return false;
  const bool is_on_path = H5Zfilter_avail(id) > 0 && has_decoder(id);
  if (is_on_path && find_loaded_plugin(id).empty()) return true;
  if (load_unlinked_plugin(id, folders)) return true;
  if (is_on_path) register_stand_in(id, {});  // In place of the original, which is not ours.
  return false;
}

bool load_unlinked_plugin(std::uint16_t id, PluginFolders folders) {
  if (id < H5Z_FILTER_RESERVED || !may_load_plugins()) return false;
  std::string path = find_loaded_plugin(id);
  if (path.empty()) path = find_installed_plugin(id, folders);
  return !path.empty() && register_private_copy(path);
}

void register_stand_in(std::uint16_t id, const std::string& name) {
  register_filter({H5Z_CLASS_T_VERS, id, 1, 0, name.c_str(), nullptr, nullptr, refuse_to_filter});
}

std::size_t refuse_to_filter(unsigned /*flags*/, std::size_t /*parameter_count*/,
                             const unsigned* /*parameters*/, std::size_t /*nbytes*/,
                             std::size_t* /*capacity*/, void** /*buffer*/) {
  return 0;
}

}  // namespace slab
