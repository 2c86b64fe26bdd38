#include "io/commit/tail.hpp"

#include <algorithm>

namespace slab {
namespace {

constexpr std::uint64_t kMostGatheredNbytes = 256 * kKiB;

// A write that adds more is worth a call of its own. This also keeps a sparse dataset's holes.
constexpr std::uint64_t kMostGrowthNbytes = 8 * kKiB;

}  // namespace

void Tail::read(std::uint64_t offset, MutableBytes out) const {
  std::unique_lock lock(mutex_, std::defer_lock);
  if (offset + out.size() > gathered_at_) lock.lock();
  const ByteRange on_disk = ByteRange{offset, offset + out.size()}.within({0, gathered_at_});
  const std::size_t got = on_disk.empty() ? 0 : disk_.read_up_to(offset, out.first(on_disk.size()));
  std::ranges::fill(out.subspan(got), 0);
  if (lock) overlay(gathered_at_, gathered_, offset, out);
}

void Tail::write(std::uint64_t offset, Bytes bytes) {
  if (offset + bytes.size() > gathered_at_) bytes = gather(offset, bytes);
  if (bytes.empty()) return;
  take_claim();
  disk_.write(offset, bytes);
}

Bytes Tail::gather(std::uint64_t offset, Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t end = offset + bytes.size();
  if (end > std::min(gathered_end() + kMostGrowthNbytes, gathered_at_ + kMostGatheredNbytes)) {
    take_claim();
    drain();
    gathered_at_ = end;
  } else if (end > gathered_end()) {
    gathered_.resize(end - gathered_at_);
  }
  overlay(offset, bytes, gathered_at_, gathered_);
  return bytes.first(std::clamp(gathered_at_.load(), offset, end) - offset);
}

void Tail::drain() {
  if (gathered_.empty()) return;
  take_claim();
  disk_.write(gathered_at_, gathered_);
  gathered_at_ = gathered_end();
  gathered_.clear();
}

void Tail::cut_off(std::uint64_t end) {
  end = std::max(end, start_);
  if (is_disk_ours()) {
    if (claim_ != nullptr) claim_->verify();
    if (disk_.size() > end) disk_.resize(end);
  }
  gathered_at_ = std::min(gathered_at_.load(), end);
  gathered_.resize(std::min(gathered_.size(), end - gathered_at_));
}

void Tail::erase(ByteRange range) {
  if (const ByteRange hole = range.within({start_, gathered_at_}); !hole.empty()) {
    disk_.erase(hole.begin, hole.size());
  }
  if (const ByteRange part = range.within({gathered_at_, gathered_end()}); !part.empty()) {
    std::fill_n(&gathered_[part.begin - gathered_at_], part.size(), 0);
  }
}

void Tail::take_claim() {
  if (claim_ != nullptr) claim_->take();
}

}  // namespace slab
