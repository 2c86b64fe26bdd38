#include "io/writable_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/per_process.hpp"
#include "io/descriptor.hpp"

namespace slab {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kSyncAheadNbytes = 16 * kMiB;

// Absolute, so that it holds after a change of folder; and past symbolic links, even dangling ones.
fs::path final_path(const std::string& given) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

fs::path temporary_name_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".h5slab-{:08x}{:08x}.partial", random(), random());
}

// Where the file system has no nameless files, it sets `name` and uses that.
int open_nameless(const fs::path& path, fs::path& name) {
  const bool can_name_later = ::access("/proc/self/fd", F_OK) == 0;
  const int opened = can_name_later
                         ? ::open(path.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
                         : -1;
  if (opened >= 0) return opened;
  name = temporary_name_beside(path);
  const int named = ::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
  if (named < 0 && errno == ENOENT) fail(Cause::no_file, "no such folder");
  return named;
}

class WritableDiskFile final : public WritableFile {
 public:
  enum class Origin : std::uint8_t { existing, nameless };

  WritableDiskFile(fs::path path, Origin origin, Locking locking)
      : path_(std::move(path)),
        locking_(locking),
        descriptor_(origin == Origin::nameless ? open_nameless(path_, temporary_name_)
                                               : open_existing(path_, O_RDWR)) {}

  // A forked child shares the lock, so closing alone would not release it.
  ~WritableDiskFile() override {
    if (generation_ != fork_generation()) return;
    drop_temporary_name();
    if (locking_ != Locking::off) ::flock(descriptor_.get(), LOCK_UN);
  }

  [[nodiscard]] FileId id() const override { return descriptor_.id(); }
  [[nodiscard]] std::uint64_t size() const override { return descriptor_.status().st_size; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return descriptor_.read_up_to(offset, out);
  }

  void write(std::uint64_t offset, Bytes bytes) override {
    // The disk works while we do, which shortens the next sync.
    const std::uint64_t before = written_nbytes_.fetch_add(bytes.size());
    if (!is_scratch_ && (before + bytes.size()) / kSyncAheadNbytes != before / kSyncAheadNbytes) {
      ::sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    while (!bytes.empty()) {
      const ssize_t written =
          ::pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (written < 0 && errno == EINTR) continue;
      if (written <= 0) {
        fail_system(fmt::format("write {} bytes at offset {}", bytes.size(), offset));
      }
      bytes = bytes.subspan(written);
      offset += written;
    }
  }

  void resize(std::uint64_t nbytes) override {
    while (::ftruncate(descriptor_.get(), static_cast<off_t>(nbytes)) != 0) {
      if (errno != EINTR) fail_system(fmt::format("resize the file to {} bytes", nbytes));
    }
  }

  void sync() override {
    if (::fdatasync(descriptor_.get()) != 0) fail_system("sync the file");
  }

  void lock(Lock kind) override { descriptor_.lock(kind, locking_); }

  void publish(bool replaces) override {
    if (temporary_name_.empty()) {
      const fs::path name = replaces ? temporary_name_beside(path_) : path_;
      const std::string self = fmt::format("/proc/self/fd/{}", descriptor_.get());
      check_named(::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW));
      if (replaces) temporary_name_ = name;
    }
    if (!temporary_name_.empty()) move_into_place(replaces);
  }

  void sync_name() override {
    const int folder = ::open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;  // One may write in a folder that one may not read.
    const int error = ::fsync(folder) == 0 ? 0 : errno;
    ::close(folder);
    errno = error;
    if (error != 0 && error != EINVAL) fail_system("sync the file's folder");
  }

  [[nodiscard]] std::unique_ptr<WritableFile> make_scratch() const override {
    // A file can be writable in a folder that is not.
    const bool is_beside = ::access(path_.parent_path().c_str(), W_OK) == 0;
    auto scratch = std::make_unique<WritableDiskFile>(
        is_beside ? path_ : fs::temp_directory_path() / "scratch", Origin::nameless, Locking::off);
    scratch->drop_temporary_name();
    scratch->is_scratch_ = true;
    return scratch;
  }

  void take_permissions_from(const std::string& model) const {
    struct stat old{};
    if (::stat(model.c_str(), &old) != 0) return;
    // Only root may give a file away, but any member may pass it to the group.
    if (::fchown(descriptor_.get(), old.st_uid, old.st_gid) != 0) {
      std::ignore = ::fchown(descriptor_.get(), static_cast<uid_t>(-1), old.st_gid);
    }
    ::fchmod(descriptor_.get(), old.st_mode & 0777);
  }

 private:
  static void check_named(int status) {
    if (status != 0 && errno == EEXIST) fail(Cause::exists, "the file exists");
    if (status != 0) fail_system("give the file its name");
  }

  void move_into_place(bool replaces) {
    const char* from = temporary_name_.c_str();
    if (!replaces && ::link(from, path_.c_str()) == 0) return drop_temporary_name();
    if (!replaces && errno == EEXIST) check_named(-1);
    check_named(std::rename(from, path_.c_str()));  // Also where there are no hard links.
    temporary_name_.clear();
  }

  void drop_temporary_name() {
    if (!temporary_name_.empty()) ::unlink(temporary_name_.c_str());
    temporary_name_.clear();
  }

  fs::path path_;
  fs::path temporary_name_;
  Locking locking_;
  Descriptor descriptor_;
  bool is_scratch_ = false;
  std::atomic<std::uint64_t> written_nbytes_ = 0;
  std::uint64_t generation_ = fork_generation();
};

}  // namespace

std::unique_ptr<WritableFile> open_writable_file(const std::string& path, Locking locking) {
  auto file = std::make_unique<WritableDiskFile>(final_path(path),
                                                 WritableDiskFile::Origin::existing, locking);
  file->lock(Lock::exclusive);
  if (id_of_path(path) != file->id()) {
    fail(Cause::locked, "the file is locked: another writer has just replaced it");
  }
  return file;
}

std::unique_ptr<WritableFile> make_nameless_file(const std::string& path, Locking locking,
                                                 const std::optional<std::string>& model) {
  auto file = std::make_unique<WritableDiskFile>(final_path(path),
                                                 WritableDiskFile::Origin::nameless, locking);
  file->take_permissions_from(model.value_or(path));
  file->lock(Lock::exclusive);
  return file;
}

std::optional<FileId> id_of_path(const std::string& path) {
  struct stat found{};
  if (::stat(path.c_str(), &found) != 0) return std::nullopt;
  return FileId{found.st_dev, found.st_ino};
}

}  // namespace slab
