#include "io/commit/tail_claim.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>
#include <thread>

#include "base/error.hpp"
#include "base/per_process.hpp"

namespace slab {
namespace {

constexpr std::array<char, 8> kClaimSignature{'h', '5', 's', 'l', 'a', 'b', 'W', 'C'};
constexpr std::chrono::milliseconds kClaimCheckInterval{1};

// Two writers may both find the file unchanged, and both make a claim. Each looks again after this
// long, when only the later claim is left.
constexpr std::chrono::milliseconds kClaimSettlingTime{2};

// Only a fork can lead into another.
std::uint64_t own_process_namespace() {
  thread_local std::optional<std::uint64_t> known_at;
  thread_local std::uint64_t inode = 0;
  if (std::exchange(known_at, fork_generation()) != fork_generation()) {
    inode = id_of_path("/proc/self/ns/pid").value_or(FileId()).inode;
  }
  return inode;
}

// docs/commit-log.md describes it.
struct Claimant {
  std::array<char, 8> signature;
  std::int64_t made_at;
  std::uint64_t process_namespace;
  std::int32_t process;
  std::uint32_t has_lock;
  std::array<char, 72> host;

  static Claimant this_process(bool has_lock) {
    Claimant own{
        kClaimSignature,
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(),
        own_process_namespace(),
        ::getpid(),
        has_lock ? 1U : 0U,
        {}};
    ::gethostname(own.host.data(), own.host.size() - 1);
    return own;
  }
};
static_assert(sizeof(Claimant) == TailClaim::kNbytes);

std::optional<Claimant> claimant_at(const ByteSource& file, std::uint64_t offset) {
  std::array<Byte, sizeof(Claimant)> record{};
  if (file.read_up_to(offset, record) < record.size()) return std::nullopt;
  const auto found = load<Claimant>(record.data());
  if (found.signature != kClaimSignature || found.process <= 0) return std::nullopt;
  return found;
}

[[noreturn]] void fail_overtaken() {
  fail(Cause::locked,
       "another writer has changed the file, which no lock kept out. Nothing since this one's last "
       "commit can be kept; open the file anew");
}

}  // namespace

bool TailClaim::is_at(const ByteSource& file, std::uint64_t offset) {
  return claimant_at(file, offset).has_value();
}

void TailClaim::require_none_alive(const WritableFile& file, std::uint64_t offset,
                                   IfUnknown if_unknown) {
  const std::optional<Claimant> found = claimant_at(file, offset);
  if (!found) return;
  const Claimant& other = *found;
  if (other.has_lock != 0 && file.is_locked()) return;  // It would have kept us out.
  const Claimant own = Claimant::this_process(false);
  if (other.host == own.host && other.process_namespace == own.process_namespace) {
    if (file.exclusion() != WritableFile::Exclusion::nobody) return;
    if (::kill(other.process, 0) != 0 && errno == ESRCH) return;
    fail(Cause::locked, "the file is locked: process {} is writing to it", other.process);
  }
  if (if_unknown == IfUnknown::ignore) return;
  fail(Cause::locked,
       "the file is locked: process {} on {} is writing to it, or has died doing so. If it has "
       "ended, run `h5slab recover` on the file",
       other.process, quote({other.host.begin(), std::ranges::find(other.host, '\0')}));
}

TailClaim::TailClaim(WritableFile& file, const FoundState& found)
    : file_(file),
      committed_(found.committed),
      seen_(found.seen),
      superblock_start_(superblock_start()) {}

void TailClaim::renew(CommittedState state, bool is_claim_left) {
  is_taken_ = has_begun_ = is_claim_left;
  committed_ = state;
  seen_ = Sighting(file_);
  seen_.nbytes = state.nbytes;
  superblock_start_ = superblock_start();
}

TailClaim::SuperblockStart TailClaim::superblock_start() const {
  SuperblockStart bytes{};
  const std::uint64_t committed =
      committed_.nbytes - std::min(committed_.nbytes, committed_.superblock_offset);
  std::ignore = file_.read_up_to(committed_.superblock_offset,
                                 std::span(bytes).first(std::min(bytes.size(), committed)));
  return bytes;
}

void TailClaim::take() {
  if (is_taken_ && Clock::now() < next_check_.load()) return;
  const std::scoped_lock lock(mutex_);
  is_taken_ ? verify() : make();
  next_check_ = Clock::now() + kClaimCheckInterval;
}

void TailClaim::make() {
  if (has_begun_) give_up();
  verify();
  store(record_.data(), Claimant::this_process(file_.is_locked()));
  has_begun_ = true;
  file_.write(committed_.nbytes, record_);
  if (!file_.is_locked() && !std::exchange(was_ever_taken_, true)) {
    std::this_thread::sleep_for(kClaimSettlingTime);
    has_begun_ = is_in_place();
    if (!has_begun_) fail_overtaken();
  }
  if (file_.size() > committed_.nbytes + kNbytes) file_.resize(committed_.nbytes + kNbytes);
  is_taken_ = true;
}

bool TailClaim::is_in_place() const {
  Record found{};
  return file_.read_up_to(committed_.nbytes, found) == found.size() && found == record_;
}

void TailClaim::verify() const {
  // Under a lock, a new time more likely comes from `touch` than from a writer.
  const auto is_as_seen = [&] {
    return file_.size() == seen_.nbytes &&
           (file_.is_locked() || file_.modified_at() == seen_.modified_at);
  };
  if (superblock_start() != superblock_start_ || !(is_taken_ ? is_in_place() : is_as_seen())) {
    fail_overtaken();
  }
}

void TailClaim::cut_off_tail() {
  if (!is_taken_ || !file_.has_readers()) return give_up();
  verify();
  file_.resize(committed_.nbytes + kNbytes);
}

void TailClaim::give_up() {
  if (!has_begun_) return;
  if (is_taken_) verify();
  file_.resize(committed_.nbytes);
  renew(committed_);
}

}  // namespace slab
