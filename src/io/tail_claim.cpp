#include "io/tail_claim.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>

#include "base/error.hpp"

namespace slab {
namespace {

constexpr std::array<char, 8> kClaimSignature{'h', '5', 's', 'l', 'a', 'b', 'W', 'C'};
constexpr std::chrono::milliseconds kClaimCheckInterval{1};

// Two writers may both find the file unchanged, and both make a claim. Each looks again after this
// long, when only the later claim is left.
constexpr std::chrono::milliseconds kClaimSettlingTime{2};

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
        id_of_path("/proc/self/ns/pid").value_or(FileId()).inode,
        ::getpid(),
        has_lock ? 1U : 0U,
        {}};
    ::gethostname(own.host.data(), own.host.size() - 1);
    return own;
  }
};
static_assert(sizeof(Claimant) == TailClaim::kNbytes);

[[noreturn]] void fail_overtaken() {
  fail(Cause::locked,
       "another writer has changed the file, which no lock kept out. Nothing since this one's last "
       "commit can be kept; open the file anew");
}

}  // namespace

void TailClaim::require_none_alive(const WritableFile& file, std::uint64_t offset,
                                   IfUnknown if_unknown) {
  Record record{};
  if (file.read_up_to(offset, record) < record.size()) return;
  const auto other = load<Claimant>(record.data());
  if (other.signature != kClaimSignature || other.process <= 0) return;
  if (other.has_lock != 0 && file.is_locked()) return;  // It would have kept us out.
  const Claimant own = Claimant::this_process(false);
  if (other.host == own.host && other.process_namespace == own.process_namespace) {
    if (::kill(other.process, 0) != 0 && errno == ESRCH) return;
    fail(Cause::locked, "the file is locked: process {} is writing to it", other.process);
  }
  if (if_unknown == IfUnknown::ignore) return;
  fail(Cause::locked,
       "the file is locked: process {} on {} is writing to it, or has died doing so. If it has "
       "ended, run `h5slab recover` on the file",
       other.process, quote({other.host.begin(), std::ranges::find(other.host, '\0')}));
}

TailClaim::TailClaim(WritableFile& file, std::uint64_t committed_nbytes,
                     std::uint64_t superblock_offset)
    : file_(file) {
  renew(committed_nbytes, superblock_offset);
}

void TailClaim::renew(std::uint64_t committed_nbytes, std::uint64_t superblock_offset) {
  is_taken_ = has_begun_ = false;
  committed_nbytes_ = committed_nbytes;
  superblock_offset_ = superblock_offset;
  modified_at_ = file_.modified_at();
  file_nbytes_ = file_.size();
  superblock_start_ = superblock_start();
}

TailClaim::SuperblockStart TailClaim::superblock_start() const {
  SuperblockStart bytes{};
  const std::uint64_t committed =
      committed_nbytes_ - std::min(committed_nbytes_, superblock_offset_);
  std::ignore = file_.read_up_to(superblock_offset_,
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
  file_.write(committed_nbytes_, record_);
  if (file_nbytes_ > committed_nbytes_ + kNbytes) file_.resize(committed_nbytes_ + kNbytes);
  is_taken_ = true;
  if (file_.is_locked() || std::exchange(was_ever_taken_, true)) return;
  std::this_thread::sleep_for(kClaimSettlingTime);
  verify();
}

void TailClaim::verify() const {
  if (superblock_start() != superblock_start_) fail_overtaken();
  if (is_taken_) {
    Record found{};
    if (file_.read_up_to(committed_nbytes_, found) < found.size() || found != record_) {
      fail_overtaken();
    }
  } else if (file_.size() != file_nbytes_ ||
             // Under a lock, a new time more likely comes from `touch` than from a writer.
             (!file_.is_locked() && file_.modified_at() != modified_at_)) {
    fail_overtaken();
  }
}

void TailClaim::give_up() {
  if (!has_begun_) return;
  if (is_taken_) verify();
  file_.resize(committed_nbytes_);
  renew(committed_nbytes_, superblock_offset_);
}

}  // namespace slab
