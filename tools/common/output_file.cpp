#include "tools/common/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "tools/common/text.hpp"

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
    create_temporary(exists ? existing.st_mode & 0777 : 0666);
  }
  if (descriptor_ < 0) fail("create");
}

// A file with no name leaves nothing behind, however the process ends. Not all systems have them.
void OutputFile::create_temporary(unsigned mode) {
  const std::filesystem::path temporary = std::filesystem::absolute(path_).replace_filename(
      fmt::format(".h5slab-{:08x}.partial", std::random_device()()));
  if (::access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = ::open(temporary.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
  }
  is_nameless_ = descriptor_ >= 0;
  if (!is_nameless_) {
    descriptor_ = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  if (descriptor_ >= 0) temporary_path_ = temporary;
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

bool OutputFile::is_terminal() const {
  return ::isatty(descriptor_) != 0;
}

bool OutputFile::is_pipe() const {
  struct stat found{};
  return ::fstat(descriptor_, &found) == 0 && S_ISFIFO(found.st_mode);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  if (is_nameless_ && ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", descriptor_).c_str(),
                               AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    fail("create");
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
  if (temporary_path_.empty()) return;
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) fail("replace");
  temporary_path_.clear();
}

void OutputFile::fail(const char* doing) const {
  const int cause = errno;
  throw OutputError(
      fmt::format("cannot {} {}: {}", doing, path_ == "-" ? "standard output" : quote(path_),
                  std::generic_category().message(cause)),
      cause == EPIPE);
}

// A file that replaces another has no name until it is committed, where a new one would appear at
// once. So if there is none to replace, an empty one stands in for a moment.
File open_unseen(const std::string& path, const h5slab_file_options& options) {
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
    return File(path, H5SLAB_MODE_REPLACE, options);
  }
  OutputFile(path).commit();
  const auto remove = [&](const std::string* name) { std::filesystem::remove(*name, ignored); };
  const std::unique_ptr<const std::string, decltype(remove)> stand_in(&path, remove);
  return File(path, H5SLAB_MODE_REPLACE, options);
}

}  // namespace h5slab::tools
