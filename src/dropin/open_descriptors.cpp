#include "dropin/open_descriptors.hpp"

#include <fcntl.h>

#include <filesystem>

#include "io/descriptor.hpp"

namespace slab::hdf5 {

std::vector<OpenDescriptor> open_descriptors() {
  std::vector<OpenDescriptor> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int number = std::stoi(entry.path().filename());
    struct stat status{};
    if (::fstat(number, &status) == 0 && S_ISREG(status.st_mode)) {
      found.push_back({number, stamp_of(status)});
    }
  }
  return found;
}

OpenFiles open_files() {
  OpenFiles files;
  for (const auto& [number, file] : open_descriptors()) {
    files.changed_at.emplace(file.id, file.changed_at);
    if ((::fcntl(number, F_GETFL) & O_ACCMODE) != O_RDONLY) files.for_writing.insert(file.id);
  }
  return files;
}

}  // namespace slab::hdf5
