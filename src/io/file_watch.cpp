#include "io/file_watch.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <thread>

namespace slab {
namespace {

enum class Medium : std::uint8_t {
  local_disk,   // This kernel sees every writer, and its clock makes the stamps.
  overlay,      // The pages belong to a file of another file system.
  memory,       // A mapping is writable from its first read, so no write through it ever shows.
  local_other,  // This kernel sees every writer, but nothing is known of its mappings.
  other,
};

Medium medium_of(DescriptorView file) {
  constexpr std::uint32_t kZfsMagic = 0x2FC12FC1;
  constexpr std::uint32_t kBcachefsMagic = 0xCA451A4E;
  struct statfs found{};
  if (::fstatfs(file.get(), &found) != 0) return Medium::other;
  switch (static_cast<std::uint32_t>(found.f_type)) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC: return Medium::local_disk;
    case OVERLAYFS_SUPER_MAGIC: return Medium::overlay;
    case TMPFS_MAGIC:
    case RAMFS_MAGIC:
    case HUGETLBFS_MAGIC: return Medium::memory;
    case kZfsMagic:
    case kBcachefsMagic: return Medium::local_other;
    default: return Medium::other;
  }
}

std::chrono::nanoseconds age_of(const FileStamp& stamp) {
  return std::chrono::nanoseconds(file_clock_now() - std::max<std::int64_t>(stamp.changed_at, 0));
}

bool outwait_tick(const FileStamp& stamp, bool is_local, FileWatch::Patience patience,
                  std::chrono::steady_clock::time_point seen_at) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds kLongestClockTick = 25ms;
  const std::chrono::nanoseconds changed_at(stamp.changed_at);
  std::chrono::nanoseconds tick = is_local ? 1ns : kLongestClockTick;
  if (changed_at % 1s == 0s) tick += changed_at % 2s == 0s ? 2s : 1s;  // FAT counts in twos.

  // A stamp from the future is another clock's, which has moved on a tick after we first saw it.
  const auto latest = seen_at + std::max(tick, kLongestClockTick);
  while (age_of(stamp) < tick && std::chrono::steady_clock::now() < latest) {
    if (tick > kLongestClockTick && patience == FileWatch::Patience::milliseconds) return false;
    std::this_thread::sleep_for(250us);
  }
  return true;
}

bool surely_has_no_writer(DescriptorView file) {
  // The probe needs its own open, since other threads and forked children share the first one's
  // settings.
  const int own = ::open(file.own_path().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (own < 0) return false;
  const bool is_granted = DescriptorView(own).can_take_lease(F_RDLCK);
  ::close(own);
  return is_granted;
}

// A clean page is write-protected in every mapping, and the fault that lifts that stamps the file.
bool write_dirty_pages_back(DescriptorView file, Medium medium) {
  if (medium == Medium::overlay) {
    // This call reaches the file below, and fails if that is in memory.
    fiemap request;  // It ends in an array of no length, which C++ cannot initialise.
    std::memset(&request, 0, sizeof request);
    request.fm_length = 1;
    request.fm_flags = FIEMAP_FLAG_SYNC;
    return ::ioctl(file.get(), FS_IOC_FIEMAP, &request) == 0;
  }
  constexpr unsigned kAllOfThem =
      SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  return ::sync_file_range(file.get(), 0, 0, kAllOfThem) == 0;
}

}  // namespace

// Asking a network's file system for its kind takes a round trip, so that answer is remembered.
bool is_on_local_file_system(DescriptorView file) {
  thread_local std::optional<std::uint64_t> foreign_device;
  if (foreign_device && foreign_device == file.id().device) return false;
  if (medium_of(file) != Medium::other) return true;
  foreign_device = file.id().device;
  return false;
}

std::int64_t file_clock_now() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return now.tv_sec * std::int64_t{1'000'000'000} + now.tv_nsec;
}

void outwait_tick_of(const FileStamp& stamp) {
  outwait_tick(stamp, true, FileWatch::Patience::seconds, std::chrono::steady_clock::now());
}

struct stat FileWatch::now() const {
  return file().status();
}

std::optional<FileStamp> FileWatch::settle(Patience patience) const {
  using namespace std::chrono_literals;
  const FileStamp stamp = stamp_of(now());
  if (stamp.changed_at == settled_change_) return stamp;
  const DescriptorView file(descriptor_);
  const Medium medium = medium_of(file);
  const bool is_local = medium == Medium::local_disk;
  const bool is_known = is_local || medium == Medium::overlay;
  const auto seen_at = stamp == stamp_of(at_open_) ? opened_at_ : std::chrono::steady_clock::now();
  if (!outwait_tick(stamp, is_local, patience, seen_at) || medium == Medium::memory)
    return std::nullopt;

  // A file that was just written may have gigabytes of dirty pages, so that wait is worth avoiding.
  if (!is_local || age_of(stamp) > 1min || !surely_has_no_writer(file)) {
    // A write stamps the file as it starts. This seek waits for the lock that it holds to its end.
    if (is_known) ::lseek(file.get(), 0, SEEK_DATA);
    if (!write_dirty_pages_back(file, medium)) return std::nullopt;
  }
  if (stamp_of(now()) != stamp) return std::nullopt;
  // A server stamps a file only when it gets the pages, so there they are sent every time.
  if (is_known) settled_change_ = stamp.changed_at;
  return stamp;
}

std::filesystem::path FileWatch::whereabouts() const {
  std::error_code ignored;
  return std::filesystem::read_symlink(file().own_path(), ignored);
}

}  // namespace slab
