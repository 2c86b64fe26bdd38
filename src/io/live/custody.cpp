#include "io/live/custody.hpp"

#include "io/borrowed_file.hpp"
#include "io/commit/commit_log.hpp"
#include "io/commit/tail_claim.hpp"
#include "io/file_watch.hpp"

namespace slab {
namespace {

// A write stamps the file at most this long after its writer has noted the time: a tick or two.
constexpr std::chrono::nanoseconds kLongestWayToWrite = std::chrono::milliseconds(25);

// It leaves out the time of the last status change, so that a file may be renamed.
std::uint64_t seal_of(const FileStamp& stamp) {
  constexpr std::uint64_t kSpreader = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed =
      stamp.nbytes * kSpreader + static_cast<std::uint64_t>(stamp.modified_at);
  return std::max<std::uint64_t>(mixed, 1);
}

}  // namespace

bool Custody::has_living_writer() const {
  const auto now = std::chrono::steady_clock::now();
  if (now < writer_seen_at_.load(std::memory_order_relaxed) + kQuickestTakeover) return true;
  if (!signals_.has_writer(ledger_.writer)) return false;
  writer_seen_at_.store(now, std::memory_order_relaxed);
  return true;
}

bool Custody::accounts_for_file() const {
  std::uint64_t seal = ledger_.seal;
  if (has_living_writer()) return true;
  const FileStamp stamp = signals_.file().stamp();
  if (seal_of(stamp) == seal) return true;
  if (!is_as_dead_writer_left_it(stamp)) return false;
  ledger_.seal.compare_exchange_strong(seal, seal_of(stamp));
  return true;
}

bool Custody::is_unbroken() const {
  if (has_living_writer()) return ledger_.is_broken == 0;
  const auto has_verdict = [&] {
    const std::uint64_t writer = ledger_.writer;
    const std::uint64_t seal = ledger_.seal;
    if (ledger_.is_broken != 0 || accounts_for_file()) return true;
    // A writer that is arriving has the flock already, and will judge for itself.
    if (signals_.has_passer(Signals::Passer::writer)) return false;
    if (writer != ledger_.writer || seal != ledger_.seal) return false;
    ledger_.is_broken = 1;
    return true;
  };
  return signals_.keep_trying(Signals::Passer::writer, has_verdict) && ledger_.is_broken == 0;
}

// A writer that was killed has sealed nothing. But libhdf5 holds the flock while it has the file,
// cuts a claim off when it closes it, and refuses one with the mark.
bool Custody::is_as_dead_writer_left_it(const FileStamp& stamp) const {
  if (stamp.modified_at - kLongestWayToWrite.count() > ledger_.written_at) return false;
  if (signals_.writer() || !settle(signals_, locking_, stamp)) return false;
  const BorrowedFile file(signals_.file().get());
  return (TailClaim::is_at(file, ledger_.committed_nbytes) || CommitLog::is_marked(file)) &&
         seal_of(signals_.file().stamp()) == seal_of(stamp);
}

void Custody::seal() const {
  std::uint64_t before = ledger_.seal;
  const FileStamp stamp = signals_.file().stamp();
  outwait_tick_of(stamp);
  if (signals_.has_writer(ledger_.writer)) {
    ledger_.seal.compare_exchange_strong(before, seal_of(stamp));
  }
}

void Custody::seal_as(const FileStamp& stamp) const {
  ledger_.seal = seal_of(stamp);
}

bool Custody::settle(Signals signals, Locking locking, const FileStamp& stamp) {
  outwait_tick_of(stamp);
  return locking == Locking::off || !signals.has_exclusive_flock();
}

}  // namespace slab
