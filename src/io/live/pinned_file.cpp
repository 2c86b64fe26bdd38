#include "io/live/pinned_file.hpp"

#include <algorithm>
#include <mutex>

#include "io/borrowed_file.hpp"

namespace slab {

PinnedFile::PinnedFile(std::unique_ptr<Descriptor> descriptor, Signals signals, Locking locking,
                       Pin pin)
    : descriptor_(std::move(descriptor)),
      signals_(signals),
      pin_(std::move(pin)),
      custody_(signals_, locking, *pin_.store),
      disk_(descriptor_->get()) {}

// A writer keeps a page before it overwrites it. So whatever the fetch has seen of a later commit,
// the store has the old bytes by the time that the fetch ends.
std::size_t PinnedFile::read_up_to(std::uint64_t offset, MutableBytes out) const {
  out = out.first(std::min(out.size(), size() - std::min(size(), offset)));
  if (out.empty()) return 0;
  const std::size_t fetched = descriptor_->read_up_to(offset, out);
  const bool is_hole = is_from_emptied_file(out.first(fetched));
  const std::size_t covered = overlay_kept_pages(offset, out, fetched);
  if (has_lost_pages()) {
    fail(Cause::stale,
         "its writer has overwritten more since this commit than max_kept_nbytes allows to be "
         "kept; refresh the file");
  }
  if (covered < out.size() || is_hole || !custody_.is_unbroken()) {
    fail(Cause::stale,
         "the file has been changed by a writer that kept nothing for this reader; refresh it");
  }
  overlay(0, pin_.head, offset, out);
  if (pin_.log) pin_.log->overlay_changes(*this, offset, out);
  return out.size();
}

// libhdf5 empties a file that it is to create before it asks for the lock. If our writer then goes
// on, what was cut off reads as zeros.
bool PinnedFile::is_from_emptied_file(Bytes fetched) const {
  constexpr CommitLog::Head kZeros{};
  const Bytes last = fetched.last(std::min(fetched.size(), kZeros.size()));
  if (pin_.head == kZeros || !std::ranges::equal(last, Bytes(kZeros).first(last.size())))
    return false;
  CommitLog::Head head{};
  std::ignore = descriptor_->read_up_to(0, head);
  return head == kZeros;
}

std::size_t PinnedFile::overlay_kept_pages(std::uint64_t offset, MutableBytes bytes,
                                           std::size_t covered) const {
  const std::uint64_t end = pin_.store->ledger().end;
  if (end <= pin_.position || has_lost_pages()) return covered;
  KeptPages& kept = kept_.get();
  std::shared_lock lock(kept.mutex);
  if (kept.seen_up_to < end) {
    lock.unlock();
    catch_up(kept, end);
    lock.lock();
  }
  for (auto page = kept.positions.lower_bound(offset - offset % PageStore::kPageNbytes);
       page != kept.positions.end() && page->first < offset + bytes.size(); ++page) {
    overlay(page->first, Bytes(pin_.store->page_at(page->second), PageStore::kPageNbytes), offset,
            bytes);
    if (page->first <= offset + covered) {
      covered = std::max<std::size_t>(covered, page->first + PageStore::kPageNbytes - offset);
    }
  }
  return covered;
}

void PinnedFile::catch_up(KeptPages& kept, std::uint64_t end) const {
  const std::scoped_lock lock(kept.mutex);
  kept.seen_up_to = std::max(kept.seen_up_to, pin_.position);
  for (; kept.seen_up_to < end && !has_lost_pages(); ++kept.seen_up_to) {
    const std::uint64_t offset =
        pin_.store->offset_at(kept.seen_up_to).load(std::memory_order_acquire);
    if (offset < size()) kept.positions.try_emplace(offset, kept.seen_up_to);
  }
}

// Whatever was copied from the store before this says no had not been overwritten yet.
bool PinnedFile::has_lost_pages() const {
#if defined(__x86_64__) || defined(__SANITIZE_THREAD__)
  std::atomic_signal_fence(std::memory_order_acquire);  // The processor keeps loads in order.
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return pin_.store->ledger().first > pin_.position;
}

std::uint64_t PinnedFile::commit() const {
  return pin_.sign ? pin_.sign->commit(pin_.log.has_value()) : 0;
}

bool PinnedFile::is_outdated() const {
  const std::uint64_t latest = pin_.store->ledger().latest_commit;
  return (latest != pin_.latest_commit && latest != commit()) || has_lost_pages() ||
         !custody_.is_unbroken();
}

// A writer that is killed just after it has marked the file takes no step, but its commit counts.
bool PinnedFile::is_latest() const {
  return signals_.writer() == pin_.sign && !is_outdated() &&
         (pin_.sign ? CommitLog::is_marked(BorrowedFile(descriptor_->get())) == pin_.log.has_value()
                    : descriptor_->stamp() == stamp_of(pin_.status));
}

}  // namespace slab
