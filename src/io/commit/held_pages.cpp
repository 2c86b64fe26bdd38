#include "io/commit/held_pages.hpp"

#include <algorithm>
#include <array>

namespace slab {

void HeldPages::write(std::uint64_t offset, Bytes bytes) {
  const std::scoped_lock lock(mutex_);
  while (!bytes.empty()) {
    const auto run = first_reaching(offset);
    const bool is_held = run != runs_.end() && run->first <= offset;
    ByteRange pages{offset - offset % kPageNbytes,
                    round_up<std::uint64_t>(offset + bytes.size(), kPageNbytes)};
    pages.end = std::min(pages.end, pages.begin + kMaxRunNbytes);
    if (run != runs_.end()) {
      pages.end = is_held ? run->first + run->second.room.nbytes : std::min(pages.end, run->first);
    }
    const Bytes part = bytes.first(std::min(bytes.size(), pages.end - offset));
    if (is_held) {
      store_.write(run->second.room, offset - run->first, part);
      ByteRange& written = run->second.written;
      written = {std::min(written.begin, offset), std::max(written.end, offset + part.size())};
    } else {
      runs_.emplace_hint(run, pages.begin, new_run(pages, offset, part));
    }
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

HeldPages::Runs::const_iterator HeldPages::first_reaching(std::uint64_t offset) const {
  const auto next = runs_.upper_bound(offset);
  if (next == runs_.begin()) return next;
  const auto before = std::prev(next);
  return before->first + before->second.room.nbytes > offset ? before : next;
}

HeldPages::Run HeldPages::new_run(ByteRange pages, std::uint64_t offset, Bytes bytes) {
  SpillStore::Room room = store_.allocate(pages.size());
  for (const ByteRange kept :
       {ByteRange{pages.begin, offset}, {offset + bytes.size(), pages.end}}) {
    if (kept.empty()) continue;
    std::array<Byte, kPageNbytes> old{};
    if (const ByteRange committed = kept.within({0, committed_nbytes_}); !committed.empty()) {
      file_.read(kept.begin, std::span(old).first(committed.size()));
    }
    store_.write(room, kept.begin - pages.begin, std::span(old).first(kept.size()));
  }
  store_.write(room, offset - pages.begin, bytes);
  return {std::move(room), {offset, offset + bytes.size()}};
}

void HeldPages::overlay(std::uint64_t offset, MutableBytes bytes) const {
  const std::scoped_lock lock(mutex_);
  const ByteRange wanted{offset, offset + bytes.size()};
  for (auto run = first_reaching(offset); run != runs_.end() && run->first < wanted.end; ++run) {
    const ByteRange shared = wanted.within({run->first, run->first + run->second.room.nbytes});
    store_.read(run->second.room, shared.begin - run->first,
                bytes.subspan(shared.begin - offset, shared.size()));
  }
}

void HeldPages::for_each(FunctionRef<void(std::uint64_t, Bytes)> visit) const {
  Buffer buffer;
  for (const auto& [offset, run] : runs_) {
    store_.read(run.room, run.written.begin - offset, buffer.reset(run.written.size()));
    visit(run.written.begin, buffer.bytes());
  }
}

void HeldPages::drop(ByteRange pages) {
  for (auto run = runs_.lower_bound(pages.begin); run != runs_.end() && run->first < pages.end;
       run = runs_.erase(run)) {
    store_.release(run->second.room);
  }
}

}  // namespace slab
