#include "io/commit/uncommitted_bytes.hpp"

#include <algorithm>

#include "base/atomic_maximum.hpp"
#include "base/error.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kHeldPastEndNbytes = 64 * kKiB;
constexpr std::uint64_t kSavedAtOnceNbytes = 1 * kMiB;

ByteRange pages_of(ByteRange range) {
  constexpr std::uint64_t kPage = HeldPages::kPageNbytes;
  return {range.begin / kPage * kPage, round_up(range.end, kPage)};
}

}  // namespace

UncommittedBytes::UncommittedBytes(WritableFile& disk, std::uint64_t committed_nbytes,
                                   TailClaim* claim)
    : disk_(disk),
      committed_nbytes_(committed_nbytes),
      nbytes_(committed_nbytes),
      untouched_from_(committed_nbytes),
      held_(disk, committed_nbytes),
      tail_(disk, claim,
            claim != nullptr ? pages_of({0, committed_nbytes + kHeldPastEndNbytes}).end : 0),
      saved_(disk) {}

std::size_t UncommittedBytes::read_up_to(std::uint64_t offset, MutableBytes out) const {
  const std::uint64_t nbytes = nbytes_;
  out = out.first(std::min(out.size(), nbytes - std::min(nbytes, offset)));
  const auto fetch = [this](std::uint64_t start, MutableBytes page) {
    return get(start, page) == page.size();
  };
  if (!recent_.try_reading(offset, out, fetch)) out = out.first(get(offset, out));
  waiting_.overlay(offset, out);
  return out.size();
}

std::size_t UncommittedBytes::get(std::uint64_t offset, MutableBytes out) const {
  const auto count_before = [&](std::uint64_t end) {
    return std::min(out.size(), end - std::min(end, offset));
  };
  const std::size_t committed = count_before(committed_nbytes_);
  if (const std::size_t got = disk_.read_up_to(offset, out.first(committed)); got < committed) {
    return got;  // Someone has cut the file.
  }
  const std::size_t held = count_before(tail_.start());
  std::ranges::fill(out.first(held).subspan(committed), 0);
  if (held > 0) held_.overlay(offset, out.first(held));
  if (held < out.size()) tail_.read(offset + held, out.subspan(held));
  return out.size();
}

void UncommittedBytes::put(std::uint64_t offset, Bytes bytes) {
  const std::size_t held = std::min(bytes.size(), tail_.start() - std::min(tail_.start(), offset));
  const ByteRange range{offset, offset + bytes.size()};
  try {
    if (held > 0) held_.write(offset, bytes.first(held));
    if (held < bytes.size()) tail_.write(offset + held, bytes.subspan(held));
  } catch (...) {
    recent_.forget(range);
    throw;
  }
  recent_.forget(range);
}

void UncommittedBytes::write(std::uint64_t offset, Bytes bytes) {
  if (bytes.empty()) return;
  const ByteRange range{offset, offset + bytes.size()};
  raise_to(untouched_from_, range.end);
  raise_to(nbytes_, range.end);
  if (!waiting_.writes().empty()) return waiting_.add(offset, bytes);
  try {
    if (savepoint_) save(range);
    put(offset, bytes);
    if (!savepoint_) written_pages_.add(pages_of(range));
  } catch (const Error&) {
    if (savepoint_ && savepoint_->if_refused == IfRefused::fail) throw;
    waiting_.add(offset, bytes);
  }
}

void UncommittedBytes::catch_up() {
  for (const WriteList::Write& write : waiting_.writes()) {
    const ByteRange range =
        ByteRange{write.offset, write.offset + write.bytes.size()}.within({0, nbytes_});
    if (range.empty()) continue;
    put(write.offset, Bytes(write.bytes).first(range.size()));
    written_pages_.add(pages_of(range));
  }
  waiting_.keep_first(0);
}

void UncommittedBytes::complete_tail() {
  if (nbytes_ < untouched_from_) tail_.cut_off(nbytes_);  // The disk may have no room for more.
  catch_up();
  tail_.drain();
}

void UncommittedBytes::set_savepoint(IfFull if_full, IfRefused if_refused) {
  try {
    catch_up();
  } catch (const Error& error) {
    if (if_full == IfFull::fail || error.cause() != Cause::io) throw;
  }
  savepoint_ = {nbytes_, untouched_from_, waiting_.writes().size(), if_refused};
}

// Only bytes that were written since the commit need a copy. The others are committed, or zeros.
void UncommittedBytes::save(ByteRange range) {
  const std::scoped_lock lock(savepoint_mutex_);
  written_pages_.split(range, [&](ByteRange part, bool was_written) {
    if (!was_written) return savepoint_->fresh_pages.add(pages_of(part));
    while (!part.empty()) {
      SpillStore::Room room = saved_.allocate(std::min(part.size(), kSavedAtOnceNbytes));
      saved_.fill(room, [&](MutableBytes out) { std::ignore = get(part.begin, out); });
      const std::uint64_t offset = std::exchange(part.begin, part.begin + room.nbytes);
      savepoint_->overwritten.emplace_back(offset, std::move(room));
    }
  });
}

void UncommittedBytes::release_savepoint() {
  savepoint_->fresh_pages.for_each([&](ByteRange pages) { written_pages_.add(pages); });
  savepoint_.reset();
  saved_.clear();
}

void UncommittedBytes::return_to_savepoint() {
  const Savepoint savepoint = std::exchange(savepoint_, std::nullopt).value();
  nbytes_ = savepoint.nbytes;
  untouched_from_ = savepoint.untouched_from;
  waiting_.keep_first(savepoint.waiting_count);
  recent_.forget({0, UINT64_MAX});

  tail_.cut_off(savepoint.untouched_from);
  savepoint.fresh_pages.for_each([&](ByteRange pages) {
    held_.drop(pages);
    tail_.erase(pages);
  });

  // Bytes that were overwritten twice have two copies, of which the first is the right one.
  Buffer old;
  Buffer now;
  for (auto copy = savepoint.overwritten.rbegin(); copy != savepoint.overwritten.rend(); ++copy) {
    saved_.read(copy->second, 0, old.reset(copy->second.nbytes));
    std::ignore = get(copy->first, now.reset(old.size()));
    // What a failed write never reached may have no space on the disk, so it is left alone.
    std::size_t count = old.size();
    while (count > 0 && old.data()[count - 1] == now.data()[count - 1]) --count;
    if (count > 0) put(copy->first, old.bytes().first(count));
  }
  saved_.clear();
}

void UncommittedBytes::for_each_held(FunctionRef<void(std::uint64_t, Bytes)> visit) {
  std::array<Byte, TailClaim::kNbytes> under_claim{};
  std::ignore = get(committed_nbytes_, under_claim);
  held_.write(committed_nbytes_, under_claim);
  written_pages_.add(pages_of({committed_nbytes_, committed_nbytes_ + under_claim.size()}));
  const std::uint64_t nbytes = nbytes_;
  held_.for_each([&](std::uint64_t offset, Bytes bytes) {
    if (offset < nbytes) visit(offset, bytes.first(std::min(bytes.size(), nbytes - offset)));
  });
}

}  // namespace slab
