#include "io/disk/disk_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "base/per_process.hpp"
#include "io/descriptor.hpp"
#include "io/disk/file_properties.hpp"
#include "io/disk/host_lock.hpp"
#include "io/live/page_keeper.hpp"

namespace slab {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kSyncAheadNbytes = 16 * kMiB;

// The result is absolute, so that it holds after a change of folder. It lies past symbolic links,
// even dangling ones.
fs::path final_path(const std::string& given) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  for (int i = 0; i < kMaxLinks && fs::is_symlink(path, error); ++i) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

// Linux cannot link a nameless file over another, so a replacement has this name between two system
// calls. It follows from the old file, so that the next writer can remove what a kill left there.
fs::path passing_name(const fs::path& path, FileId old) {
  return path.parent_path() / fmt::format(".h5slab-replaces-inode-{}", old.inode);
}

// Returns what open() does, for a file that can be given a name later.
int open_nameless(const fs::path& folder) {
  return ::access("/proc/self/fd", F_OK) == 0
             ? ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666)
             : -1;
}

// A file can be writable in a folder that is not, so the folder for temporary files is tried too.
int open_scratch(const fs::path& near) {
  std::error_code ignored;
  for (const fs::path& folder : {near, fs::temp_directory_path(ignored)}) {
    if (const int opened = open_nameless(folder); opened >= 0) return opened;
    std::string name = folder / ".h5slab-XXXXXX";
    if (const int opened = ::mkostemp(name.data(), O_CLOEXEC); opened >= 0) {
      ::unlink(name.c_str());
      return opened;
    }
  }
  fail_system("make a scratch file, either beside the file or in TMPDIR");
}

class WritableDiskFile final : public WritableFile {
 public:
  enum class Role : std::uint8_t {
    named,
    nameless,     // It is to get the name `path`.
    provisional,  // It has that name, and loses it unless it is published.
    replacement,  // It is to take that name from `old`.
    scratch,
  };

  WritableDiskFile(int opened, fs::path path, Role role, Locking locking,
                   DescriptorView old = DescriptorView(-1))
      : descriptor_(opened), path_(std::move(path)), role_(role), locking_(locking), old_(old) {
    // A read after each write would have the kernel store a new time of access. Only an owner may
    // ask.
    ::fcntl(descriptor_.get(), F_SETFL, O_NOATIME);
  }

  // A forked child shares the lock, so closing alone would not release it.
  ~WritableDiskFile() override {
    if (generation_ != fork_generation()) return;
    if (role_ == Role::provisional) ::unlink(path_.c_str());
    const std::optional<Signals::Passage> passage = pass();
    give_up_writing();
    if (is_locked_) ::flock(descriptor_.get(), LOCK_UN);
  }

  [[nodiscard]] DescriptorView descriptor() const { return descriptor_; }

  [[nodiscard]] FileId id() const override { return descriptor_.id(); }
  [[nodiscard]] std::uint64_t size() const override { return descriptor_.status().st_size; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return descriptor_.read_up_to(offset, out);
  }

  void write(std::uint64_t offset, Bytes bytes) override {
    before_write();
    // The disk works while we do, which shortens the next sync.
    const std::uint64_t before = written_nbytes_.fetch_add(bytes.size());
    if (role_ != Role::scratch && durability_ == Durability::disk &&
        (before + bytes.size()) / kSyncAheadNbytes != before / kSyncAheadNbytes) {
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
    before_write();
    while (::ftruncate(descriptor_.get(), static_cast<off_t>(nbytes)) != 0) {
      if (errno != EINTR) fail_system(fmt::format("resize the file to {} bytes", nbytes));
    }
  }

  void erase(std::uint64_t offset, std::uint64_t nbytes) override {
    before_write();
    if (::fallocate(descriptor_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                    static_cast<off_t>(offset), static_cast<off_t>(nbytes)) == 0) {
      return;
    }
    const std::vector<Byte> zeros(std::min<std::uint64_t>(nbytes, kMiB));
    for (std::uint64_t done = 0; done < nbytes; done += zeros.size()) {
      write(offset + done, Bytes(zeros).first(std::min(zeros.size(), nbytes - done)));
    }
  }

  std::uint64_t reserve(std::uint64_t offset, std::uint64_t nbytes) override {
    const off_t hole = ::lseek(descriptor_.get(), static_cast<off_t>(offset), SEEK_HOLE);
    if (std::cmp_greater_equal(hole, offset + nbytes)) return hole;
    before_write();
    errno = ::posix_fallocate(descriptor_.get(), static_cast<off_t>(offset),
                              static_cast<off_t>(nbytes));
    if (errno == ENOSPC || errno == EDQUOT) fail_system("find room for the commit");
    return offset + nbytes;
  }

  void sync() override {
    if (::fdatasync(descriptor_.get()) != 0) fail_system("sync the file");
  }

  void expect(Durability durability) override { durability_ = durability; }

  void before_overwrite(std::span<const ByteRange> ascending, std::uint64_t new_nbytes) override {
    if (keeper_ != nullptr) keeper_->before_overwrite(*this, ascending, new_nbytes);
  }

  void after_overwrite() override {
    if (keeper_ != nullptr) keeper_->after_overwrite();
  }

  [[nodiscard]] bool has_readers() const override {
    return keeper_ != nullptr && keeper_->has_readers();
  }

  [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
    const off_t found = ::lseek(descriptor_.get(), static_cast<off_t>(offset), SEEK_DATA);
    if (found >= 0) return found;
    return errno == ENXIO ? UINT64_MAX : offset;
  }

  [[nodiscard]] std::int64_t modified_at() const override {
    return descriptor_.stamp().modified_at;
  }

  void lock(Lock kind) override {
    if (kind == Lock::exclusive && host_lock_) return;
    if (!signals_) signals_ = Signals::on(descriptor_);
    const std::optional<Signals::Passage> passage = pass();
    if (kind == Lock::exclusive) return take_up_writing();
    give_up_writing();
    is_locked_ = descriptor_.lock(kind, locking_);
  }

  [[nodiscard]] Exclusion exclusion() const override {
    if (is_locked_) return Exclusion::everybody;
    return host_lock_ && host_lock_->is_held() ? Exclusion::writers_on_this_machine
                                               : Exclusion::nobody;
  }

  [[nodiscard]] std::unique_ptr<WritableFile> make_replacement() const override {
    auto file = std::make_unique<WritableDiskFile>(open_scratch(path_.parent_path()), path_,
                                                   Role::replacement, locking_, descriptor_);
    take_properties(file->descriptor_, descriptor_);
    if (file->may_publish() && !may_be_mounted(path_)) {
      file->lock(Lock::exclusive);
    } else {
      file->role_ = Role::scratch;
    }
    return file;
  }

  [[nodiscard]] bool may_publish() const override {
    if (role_ != Role::replacement) return role_ != Role::scratch;
    return have_same_properties(descriptor_, old_) && is_reached_only_by(old_, path_);
  }

  [[nodiscard]] bool publish() override {
    if (!may_publish()) return false;
    if (role_ == Role::replacement && !take_old_name()) {
      role_ = Role::scratch;
      return false;
    }
    if (role_ == Role::nameless && !link_at(path_)) {
      if (errno == EEXIST) fail(Cause::exists, "the file exists");
      fail_system("give the file its name");
    }
    role_ = Role::named;
    return true;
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
    return std::make_unique<WritableDiskFile>(open_scratch(path_.parent_path()), path_,
                                              Role::scratch, Locking::off);
  }

 private:
  [[nodiscard]] std::optional<Signals::Passage> pass() const {
    if (!signals_) return std::nullopt;
    return std::optional<Signals::Passage>(std::in_place, *signals_, Signals::Passer::writer);
  }

  void take_up_writing() {
    const auto try_locking = [&] {
      const std::optional<bool> taken = descriptor_.try_lock(Lock::exclusive, locking_);
      is_locked_ = taken.value_or(false);
      return taken.has_value();
    };
    if (!(signals_ ? signals_->keep_trying(Signals::Passer::reader, try_locking) : try_locking())) {
      fail_locked_out(Lock::exclusive);
    }
    host_lock_.emplace(id());
    if (signals_) keeper_ = PageKeeper::arrive(*signals_);
  }

  // These go before the flock, so that whoever gets that one gets the others too.
  void give_up_writing() noexcept {
    if (keeper_ != nullptr) std::exchange(keeper_, nullptr)->leave();
    host_lock_.reset();
  }

  void before_write() {
    if (keeper_ != nullptr) keeper_->before_write();
  }

  [[nodiscard]] bool link_at(const fs::path& name) const {
    const std::string self = descriptor_.own_path();
    return ::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  [[nodiscard]] bool take_old_name() const {
    const fs::path passing = passing_name(path_, old_.id());
    if (!link_at(passing)) return false;
    if (std::rename(passing.c_str(), path_.c_str()) == 0) return true;
    ::unlink(passing.c_str());
    return false;
  }

  Descriptor descriptor_;
  fs::path path_;
  Role role_;
  Locking locking_;
  DescriptorView old_;
  Durability durability_ = Durability::disk;
  bool is_locked_ = false;
  std::optional<HostLock> host_lock_;
  std::optional<Signals> signals_;
  std::unique_ptr<PageKeeper> keeper_;
  std::atomic<std::uint64_t> written_nbytes_ = 0;
  std::uint64_t generation_ = fork_generation();
};

}  // namespace

std::unique_ptr<WritableFile> open_writable_file(const std::string& path, Locking locking) {
  const fs::path name = final_path(path);
  auto file = std::make_unique<WritableDiskFile>(open_existing(path, O_RDWR), name,
                                                 WritableDiskFile::Role::named, locking);
  file->lock(Lock::exclusive);
  if (id_of_path(path) != file->id()) {
    fail(Cause::locked, "the file is locked: another writer has just replaced it");
  }
  ::unlink(passing_name(name, file->id()).c_str());
  return file;
}

std::unique_ptr<WritableFile> make_new_file(const std::string& path, Locking locking,
                                            const std::optional<std::string>& model) {
  using Role = WritableDiskFile::Role;
  const fs::path name = final_path(path);
  int opened = open_nameless(name.parent_path());
  const Role role = opened >= 0 ? Role::nameless : Role::provisional;
  if (role == Role::provisional) {
    opened = ::open(name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, model ? 0600 : 0666);
    if (opened < 0 && errno == ENOENT) fail(Cause::no_file, "no such folder");
    if (opened < 0 && errno == EEXIST) fail(Cause::exists, "the file exists");
  }
  auto file = std::make_unique<WritableDiskFile>(opened, name, role, locking);
  if (model) take_rights(file->descriptor(), Descriptor(open_existing(*model, O_RDONLY)));
  file->lock(Lock::exclusive);
  return file;
}

}  // namespace slab
