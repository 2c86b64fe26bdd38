#include "tools/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <h5slab.hpp>
#include <random>
#include <system_error>
#include <utility>

#include "tools/text.hpp"

namespace h5slab::tools {

OutputFile::OutputFile(const std::string& path) : path_(path) {
  struct stat existing{};
  const bool exists = ::stat(path.c_str(), &existing) == 0;
  if (path == "-") {
    descriptor_ = ::dup(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    if (exists && ::access(path.c_str(), W_OK) != 0) fail("replace");
    if (exists) path_ = std::filesystem::canonical(path);  // A symbolic link stays one.
    const std::string temporary = std::filesystem::path(path_).replace_filename(
        fmt::format(".h5slab-{:08x}.partial", std::random_device()()));
    descriptor_ = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? existing.st_mode & 0777 : 0666);
    if (descriptor_ >= 0) temporary_path_ = temporary;
  }
  if (descriptor_ < 0) fail("create");
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

bool OutputFile::is_terminal() const {
  return ::isatty(descriptor_) != 0;
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) fail("replace");
  temporary_path_.clear();
}

void OutputFile::fail(const char* doing) const {
  const std::string cause = std::generic_category().message(errno);
  throw Error(H5SLAB_ERROR_IO, fmt::format("cannot {} {}: {}", doing,
                                           path_ == "-" ? "standard output" : quote(path_), cause));
}

}  // namespace h5slab::tools
