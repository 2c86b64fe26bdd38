#include "capi/common/open_file.hpp"

#include "base/thread_pool.hpp"

namespace slab {

void OpenFile::refresh() {
  Followers& followers = followers_.get();
  const std::scoped_lock refreshing(followers.refresh_mutex);
  const std::shared_ptr<const Edition> old = edition();
  std::shared_ptr<const File> latest = old->file->latest();
  if (latest == old->file) return;
  edition_.store(std::make_shared<Edition>(Edition{std::move(latest), old->number + 1}));
  edition_number_ = old->number + 1;
  const std::scoped_lock lock(followers.mutex);
  for (const Follower* follower : followers.all) follower->let_go();
}

// While libhdf5 is writing the file, there is no commit to be had yet.
bool OpenFile::try_refreshing() try {
  refresh();
  return true;
} catch (const Error& error) {
  if (error.cause() != Cause::locked) throw;
  return false;
}

// It polls, since waking each reader would cost the writer more than the rest of a small commit.
bool OpenFile::wait_for_commit(std::chrono::duration<double> timeout) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::duration<double> kPause = std::chrono::milliseconds(2);
  const Clock::time_point started_at = Clock::now();
  Clock::time_point checked_at = started_at;
  for (const std::uint64_t first = edition()->number;;) {
    const std::shared_ptr<const Edition> now = edition();
    const File& file = *now->file;
    if (now->number != first) return true;
    if (naming_the_file(file.path(), [&] { return file.is_outdated(); }) && try_refreshing()) {
      return true;
    }
    const std::chrono::duration<double> left = timeout - (Clock::now() - started_at);
    if (left.count() <= 0 || !file.lets_writers_in()) return false;
    std::this_thread::sleep_for(std::min(left, kPause));
    if (Clock::now() < checked_at + kInterruptionInterval) continue;
    poll_interruption();
    checked_at = Clock::now();
  }
}

void OpenFile::add(const Follower& follower) {
  Followers& followers = followers_.get();
  const std::scoped_lock lock(followers.mutex);
  followers.all.insert(&follower);
}

void OpenFile::remove(const Follower& follower) {
  Followers& followers = followers_.get();
  const std::scoped_lock lock(followers.mutex);
  followers.all.erase(&follower);
}

}  // namespace slab
