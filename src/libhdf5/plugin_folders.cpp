#include "libhdf5/plugin_folders.hpp"

#include <atomic>
#include <cstdlib>
#include <sstream>

namespace slab {
namespace {

constexpr const char* kPluginsInPackages = "hdf5plugin/plugins";

// The list only grows, and has no lock that a fork could leave taken.
struct AddedFolder {
  std::filesystem::path path;
  const AddedFolder* earlier;
};
constinit std::atomic<const AddedFolder*> latest_added_folder = nullptr;

void append_folders_of_environment(const std::filesystem::path& prefix,
                                   std::vector<std::filesystem::path>& folders) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(prefix / "lib", error), end; entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with("python3")) continue;
    folders.push_back(entry->path() / "site-packages" / kPluginsInPackages);
    folders.push_back(entry->path() / "dist-packages" / kPluginsInPackages);
  }
}

}  // namespace

void add_plugin_folder(const std::filesystem::path& folder) {
  auto* const added = new AddedFolder{std::filesystem::absolute(folder), latest_added_folder};
  while (!latest_added_folder.compare_exchange_weak(added->earlier, added)) {
  }
}

std::vector<std::filesystem::path> plugin_folders(const std::filesystem::path& library_folder) {
  std::vector<std::filesystem::path> folders;
  for (const AddedFolder* added = latest_added_folder; added != nullptr; added = added->earlier) {
    folders.push_back(added->path);
  }
  const std::filesystem::path packages = library_folder.parent_path().parent_path();
  if (packages.string().ends_with("-packages")) folders.push_back(packages / kPluginsInPackages);

  const char* const setting = std::getenv("PATH");
  std::istringstream entries(setting != nullptr ? setting : "");
  for (std::string entry; std::getline(entries, entry, ':');) {
    // A relative entry would load code from wherever the process happens to work.
    const std::filesystem::path programs = (std::filesystem::path(entry) / "").parent_path();
    if (programs.is_absolute() && programs.filename() == "bin") {
      append_folders_of_environment(programs.parent_path(), folders);
    }
  }
  return folders;
}

}  // namespace slab
