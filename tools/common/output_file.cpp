#include "tools/common/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <map>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

namespace fs = std::filesystem;

// A symbolic link stays one, even if it dangles.
fs::path past_links(const std::string& given) {
  constexpr int kMaxLinks = 40;
  fs::path path = fs::absolute(given);
  std::error_code error;
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

fs::path unused_name_in(const fs::path& folder) {
  std::random_device random;
  return folder / fmt::format(".h5slab-{:08x}{:08x}.partial", random(), random());
}

// Linux cannot link a nameless file over another, so a draft has this name between two system
// calls. It follows from the old file, so that the next command can remove what a kill left there.
fs::path passing_name(const fs::path& path, int old) {
  struct stat found{};
  ::fstat(old, &found);
  return path.parent_path() / fmt::format(".h5slab-replaces-inode-{}", found.st_ino);
}

// The ACL is one of them. None if they cannot be read.
std::optional<std::map<std::string, std::string>> extended_attributes_of(int file) {
  std::string names(XATTR_LIST_MAX, '\0');
  const ssize_t nbytes = ::flistxattr(file, names.data(), names.size());
  if (nbytes < 0 && errno != ENOTSUP) return std::nullopt;
  std::map<std::string, std::string> attributes;
  std::string value(XATTR_SIZE_MAX, '\0');
  for (ssize_t at = 0; at < nbytes;) {
    const std::string name = &names[at];
    const ssize_t length = ::fgetxattr(file, name.c_str(), value.data(), value.size());
    if (length < 0) return std::nullopt;
    attributes[name] = value.substr(0, length);
    at += std::ssize(name) + 1;
  }
  return attributes;
}

// A lease is granted only to a file's one holder.
bool has_other_holders(int file) {
  ::fcntl(file, F_SETSIG, SIGURG);  // If it is broken meanwhile, the usual signal would end us.
  if (::fcntl(file, F_SETLEASE, F_WRLCK) != 0) return errno == EAGAIN;
  ::fcntl(file, F_SETLEASE, F_UNLCK);
  return false;
}

// Gives `draft` the group and the mode of `old`, if then nobody could tell that it took its place.
bool make_pass_for(int old, const fs::path& path, int draft) {
  struct stat was{};
  struct stat named{};
  struct stat own{};
  if (::fstat(old, &was) != 0 || ::lstat(path.c_str(), &named) != 0 || ::fstat(draft, &own) != 0) {
    return false;
  }
  const auto attributes = extended_attributes_of(old);
  return named.st_dev == was.st_dev && named.st_ino == was.st_ino && was.st_nlink == 1 &&
         was.st_uid == own.st_uid && !has_other_holders(old) && attributes &&
         attributes == extended_attributes_of(draft) &&
         ::fchown(draft, was.st_uid, was.st_gid) == 0 && ::fchmod(draft, was.st_mode & 0777) == 0;
}

// A file of no bytes, which is removed unless it is kept; also if the user interrupts the command.
class StandIn {
 public:
  explicit StandIn(const std::string& path) : path_(past_links(path)) {
    OutputFile(path).commit();
    current = path_.c_str();
    for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
      if (std::signal(number, remove_and_end) == SIG_IGN) std::signal(number, SIG_IGN);
    }
  }
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn() { remove(); }

  static void keep() { current = nullptr; }

 private:
  static void remove() {
    if (const char* path = current.exchange(nullptr)) ::unlink(path);
  }

  static void remove_and_end(int number) {
    remove();
    std::signal(number, SIG_DFL);
    std::raise(number);
  }

  static inline std::atomic<const char*> current = nullptr;
  fs::path path_;
};

}  // namespace

void refuse_url_as_output(const std::string& path) {
  if (!is_url(path)) return;
  throw Error(H5SLAB_ERROR_UNSUPPORTED,
              fmt::format("cannot write {}: a URL can only be read", quote(without_secrets(path))));
}

OutputFile::Descriptor::~Descriptor() {
  if (number >= 0) ::close(number);
}

OutputFile::OutputFile(const std::string& path) : path_(path) {
  refuse_url_as_output(path);
  old_.number =
      path == "-" ? ::dup(STDOUT_FILENO) : ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  const bool exists = old_.number >= 0;
  if (!exists && errno != ENOENT) fail("write");
  struct stat found{};
  if (exists && (path == "-" || ::fstat(old_.number, &found) != 0 || !S_ISREG(found.st_mode))) {
    std::swap(out_.number, old_.number);
    return;
  }
  target_ = past_links(path);
  if (exists) ::unlink(passing_name(target_, old_.number).c_str());
  open_draft(target_.parent_path(), exists ? 0600 : 0666);
  // A file can be writable in a folder that is not.
  if (out_.number < 0 && exists) open_draft(fs::temp_directory_path(), 0600);
  if (out_.number < 0) fail("create");
}

// A file with no name leaves nothing behind, however the process ends. Not all systems have them.
void OutputFile::open_draft(const fs::path& folder, unsigned mode) {
  if (::access("/proc/self/fd", X_OK) == 0) {
    out_.number = ::open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
  }
  if (out_.number >= 0) return;
  const fs::path name = unused_name_in(folder);
  out_.number = ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (out_.number >= 0) draft_name_ = name;
}

OutputFile::~OutputFile() {
  if (!draft_name_.empty()) ::unlink(draft_name_.c_str());
}

bool OutputFile::is_terminal() const {
  return ::isatty(out_.number) != 0;
}

bool OutputFile::is_pipe() const {
  struct stat found{};
  return ::fstat(out_.number, &found) == 0 && S_ISFIFO(found.st_mode);
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(out_.number, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write");
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::commit() {
  require_stored(out_);
  if (target_.empty()) return;
  if (old_.number < 0) {
    if (draft_name_.empty() ? link_draft(target_) : rename_draft()) return;
    if (errno == EEXIST) old_.number = ::open(target_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (old_.number < 0) fail("create");
  }
  // A rename fails on a mount point, and in a folder that is not ours to change.
  if (!make_pass_for(old_.number, target_, out_.number) || !rename_draft()) copy_draft_into_old();
}

bool OutputFile::link_draft(const fs::path& name) const {
  return ::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", out_.number).c_str(), AT_FDCWD,
                  name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

bool OutputFile::rename_draft() {
  if (draft_name_.empty()) {
    const fs::path name = passing_name(target_, old_.number);
    if (!link_draft(name)) return false;
    draft_name_ = name;
  }
  const bool is_done = std::rename(draft_name_.c_str(), target_.c_str()) == 0;
  const int cause = errno;
  if (!is_done) ::unlink(draft_name_.c_str());
  draft_name_.clear();
  errno = cause;
  return is_done;
}

// The old bytes stay unless there is room for the new. They go first, so that a kill leaves a file
// that is plainly short, and no mixture.
void OutputFile::copy_draft_into_old() const {
  const off_t nbytes = ::lseek(out_.number, 0, SEEK_CUR);
  if (::fallocate(old_.number, FALLOC_FL_KEEP_SIZE, 0, nbytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    fail("replace");
  }
  if (::ftruncate(old_.number, 0) != 0) fail("replace");
  for (off_t done = 0; done < nbytes;) {
    const ssize_t sent = ::sendfile(old_.number, out_.number, &done, nbytes - done);
    if (sent == 0 || (sent < 0 && errno != EINTR)) fail("write");
  }
  require_stored(old_);
}

// A file system on a network reports a full disk when a descriptor is closed.
void OutputFile::require_stored(const Descriptor& file) const {
  if (::close(::dup(file.number)) != 0) fail("write");
}

void OutputFile::fail(const char* doing) const {
  const int cause = errno;
  throw OutputError(
      fmt::format("cannot {} {}: {}", doing, path_ == "-" ? "standard output" : quote(path_),
                  std::generic_category().message(cause)),
      cause == EPIPE);
}

// A file that is replaced keeps its old content until the first commit, where a new one would be an
// HDF5 file at once, and pass for the result after a kill. So a file of no bytes stands in.
void write_hdf5_file(const std::string& path, const h5slab_file_options& options,
                     const std::function<void(const File&)>& fill) {
  refuse_url_as_output(path);
  std::optional<StandIn> stand_in;
  if (std::error_code ignored; !fs::exists(path, ignored)) stand_in.emplace(path);
  File file(path, H5SLAB_MODE_REPLACE, options);
  fill(file);
  file.close();
  StandIn::keep();
}

}  // namespace h5slab::tools
