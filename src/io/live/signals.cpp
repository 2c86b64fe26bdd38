#include "io/live/signals.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/thread_pool.hpp"
#include "io/byte_lock.hpp"
#include "io/file_watch.hpp"
#include "io/live/unstoppable.hpp"

namespace slab {
namespace {

constexpr std::uint64_t bit(int number) {
  return std::uint64_t{1} << number;
}

// Another version of the protocol must take other bytes.
constexpr std::uint64_t kFirstSignal = bit(62);
constexpr ByteRange kIdentities{kFirstSignal + bit(40), kFirstSignal + bit(41)};
constexpr ByteRange kPins{kFirstSignal + bit(51), kFirstSignal + bit(52)};
constexpr ByteRange kSigns{kFirstSignal + bit(60), kFirstSignal + bit(61)};
constexpr std::uint64_t kPinsPerStore = bit(20);
constexpr std::uint64_t kMostNonce = bit(59);

ByteRange one_byte(std::uint64_t offset) {
  return {offset, offset + 1};
}

ByteRange byte_of(Signals::Passer passer) {
  return one_byte(kFirstSignal + (passer == Signals::Passer::writer ? 0 : 2));
}

ByteRange bytes_of(WriterSign sign) {
  return {kSigns.begin + sign.nonce, kSigns.begin + sign.nonce + sign.steps + 1};
}

ByteRange byte_of_pin(int store, std::uint64_t block) {
  return one_byte(kPins.begin + store * kPinsPerStore + block % kPinsPerStore);
}

// Returns the bytes of any one lock that is in the way of one of this kind.
std::optional<ByteRange> find_byte_lock(DescriptorView file, ByteRange bytes, short kind) {
  struct flock lock = lock_on(bytes, kind);
  if (::fcntl(file.get(), F_OFD_GETLK, &lock) != 0) fail_system("look for the file's other users");
  if (lock.l_type == F_UNLCK) return std::nullopt;
  const auto begin = static_cast<std::uint64_t>(lock.l_start);
  return ByteRange{begin, lock.l_len > 0 ? begin + lock.l_len : UINT64_MAX};
}

// Only a process that may write to the file can hold such a lock. Another program's lock on the
// whole file reaches beyond the bytes, and is none of ours.
std::optional<ByteRange> find_writers_lock(DescriptorView file, ByteRange bytes) {
  const std::optional<ByteRange> found = find_byte_lock(file, bytes, F_RDLCK);
  return found && found->begin >= bytes.begin ? found : std::nullopt;
}

}  // namespace

WriterSign WriterSign::fresh() {
  std::uint64_t bits = 0;
  if (::getrandom(&bits, sizeof bits, 0) != sizeof bits) fail_system("get random bytes");
  return {bits % kMostNonce + 1, 0};
}

std::uint64_t WriterSign::commit(bool is_marked) const {
  const std::uint64_t number = is_marked ? steps / 2 + 1 : (steps + 1) / 2;
  return nonce + number;
}

WriterIdentity WriterIdentity::of_this_process() {
  const FileId space = id_of_path("/proc/self/ns/ipc").value_or(FileId());
  return {::geteuid(), static_cast<std::uint32_t>(space.inode)};
}

Signals::Passage::Passage(Signals signals, Passer passer) : file_(signals.file()), passer_(passer) {
  set_byte_lock(file_.get(), byte_of(passer_), F_RDLCK);
}

Signals::Passage::~Passage() {
  set_byte_lock(file_.get(), byte_of(passer_), F_UNLCK);
}

std::optional<Signals> Signals::on(DescriptorView file) {
  return is_on_local_file_system(file) ? std::optional(Signals(file)) : std::nullopt;
}

bool Signals::has_passer(Passer passer) const {
  const std::optional<ByteRange> found = find_byte_lock(file_, byte_of(passer), F_WRLCK);
  return found && found->size() == 1;
}

// Only taking the flock tells, and a process that was stopped just then would keep writers out.
bool Signals::has_exclusive_flock() const {
  return run_unstoppably([this] {
    const Passage passage(*this, Passer::reader);
    if (::flock(file_.get(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
    ::flock(file_.get(), LOCK_UN);
    return false;
  });
}

// A process that dies loses its signals just before its flock, so one look is not enough.
bool Signals::keep_trying(Passer passer, FunctionRef<bool()> attempt) const {
  constexpr int kQuietLooks = 4;
  const auto deadline = std::chrono::steady_clock::now() + kLongestWait;
  for (int quiet_looks = 0; !attempt(); pause_briefly()) {
    quiet_looks = has_passer(passer) ? 0 : quiet_looks + 1;
    if (quiet_looks == kQuietLooks || std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

bool Signals::show(WriterIdentity identity) const {
  const std::uint64_t begin = kIdentities.begin + identity.user;
  return set_byte_lock(file_.get(), {begin, begin + identity.ipc_namespace + 1}, F_WRLCK);
}

bool Signals::show(WriterSign sign) const {
  return set_byte_lock(file_.get(), bytes_of(sign), F_WRLCK);
}

void Signals::hide(WriterSign sign) const {
  set_byte_lock(file_.get(), bytes_of(sign), F_UNLCK);
}

void Signals::hide_writer() const {
  set_byte_lock(file_.get(), {kIdentities.begin, kSigns.end}, F_UNLCK);
}

std::optional<WriterSign> Signals::writer() const {
  const std::optional<ByteRange> found = find_writers_lock(file_, kSigns);
  if (!found) return std::nullopt;
  return WriterSign{found->begin - kSigns.begin, found->size() - 1};
}

std::optional<WriterIdentity> Signals::writer_identity() const {
  const std::optional<ByteRange> found = find_writers_lock(file_, kIdentities);
  if (!found) return std::nullopt;
  return WriterIdentity{static_cast<std::uint32_t>(found->begin - kIdentities.begin),
                        static_cast<std::uint32_t>(found->size() - 1)};
}

bool Signals::has_writer(std::uint64_t nonce) const {
  return nonce != 0 && nonce <= kMostNonce &&
         find_writers_lock(file_, one_byte(kSigns.begin + nonce)).has_value();
}

void Signals::pin(int store, std::uint64_t block) const {
  if (!set_byte_lock(file_.get(), byte_of_pin(store, block), F_RDLCK)) {
    fail(Cause::locked, "the file is locked: another program has locked all of its bytes");
  }
}

void Signals::unpin(int store, std::uint64_t block) const {
  set_byte_lock(file_.get(), byte_of_pin(store, block), F_UNLCK);
}

bool Signals::is_pinned(int store, std::uint64_t block) const {
  return find_byte_lock(file_, byte_of_pin(store, block), F_WRLCK).has_value();
}

// The kernel names just one lock in a range, so the search goes on at both sides of its store.
std::vector<int> Signals::pinned_stores(std::size_t most) const {
  std::vector<int> stores;
  for (std::vector<ByteRange> open{kPins}; !open.empty() && stores.size() < most;) {
    const ByteRange range = open.back();
    open.pop_back();
    const auto found = range.empty() ? std::nullopt : find_byte_lock(file_, range, F_WRLCK);
    if (!found) continue;
    stores.push_back(static_cast<int>((found->within(range).begin - kPins.begin) / kPinsPerStore));
    const std::uint64_t first_pin = byte_of_pin(stores.back(), 0).begin;
    open.push_back({range.begin, first_pin});
    open.push_back({first_pin + kPinsPerStore, range.end});
  }
  std::ranges::sort(stores);
  return stores;
}

void pause_briefly() {
  std::this_thread::sleep_for(std::chrono::microseconds(250));
  poll_interruption();
}

}  // namespace slab
