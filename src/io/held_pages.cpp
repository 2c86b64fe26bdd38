#include "io/held_pages.hpp"

#include <algorithm>

namespace slab {

void HeldPages::write(std::uint64_t offset, Bytes bytes, std::uint64_t committed_nbytes) {
  const std::scoped_lock lock(mutex_);
  while (!bytes.empty()) {
    const std::uint64_t end = offset + bytes.size();
    auto run = first_reaching(offset);
    if (run == runs_.end() || run->first > offset) {
      const std::uint64_t start = offset - offset % kPageNbytes;
      const std::uint64_t limit = run != runs_.end() ? run->first : committed_nbytes;
      const std::uint64_t stop =
          std::min({round_up<std::uint64_t>(end, kPageNbytes), start + kMaxRunNbytes, limit});
      run = runs_.emplace_hint(run, start, new_run({start, stop}, {offset, std::min(end, stop)}));
    }
    const std::size_t within = offset - run->first;
    const Bytes part = bytes.first(std::min(bytes.size(), run->second.nbytes - within));
    write_run(run->second, within, part);
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

HeldPages::Runs::const_iterator HeldPages::first_reaching(std::uint64_t offset) const {
  const auto next = runs_.upper_bound(offset);
  if (next == runs_.begin()) return next;
  const auto before = std::prev(next);
  return before->first + before->second.nbytes > offset ? before : next;
}

HeldPages::Run HeldPages::new_run(const Range& whole, const Range& written) {
  Run run{whole.end - whole.begin, {}, scratch_nbytes_};
  if (run.nbytes <= memory_left_) {
    run.memory.reset(run.nbytes);
    memory_left_ -= run.nbytes;
  } else {
    if (scratch_ == nullptr) scratch_ = file_.make_scratch();
    scratch_nbytes_ += run.nbytes;
  }
  for (const Range& kept : {Range{whole.begin, written.begin}, Range{written.end, whole.end}}) {
    if (kept.begin == kept.end) continue;
    Buffer old(kept.end - kept.begin);
    file_.read(kept.begin, old.bytes());
    write_run(run, kept.begin - whole.begin, old.bytes());
  }
  return run;
}

void HeldPages::write_run(const Run& run, std::size_t within, Bytes bytes) {
  if (run.memory.size() == 0) return scratch_->write(run.spilled_at + within, bytes);
  std::ranges::copy(bytes, run.memory.data() + within);
}

void HeldPages::read_run(const Run& run, std::size_t within, MutableBytes out) const {
  if (run.memory.size() == 0) return scratch_->read(run.spilled_at + within, out);
  std::copy_n(run.memory.data() + within, out.size(), out.begin());
}

void HeldPages::overlay(std::uint64_t offset, MutableBytes bytes) const {
  const std::scoped_lock lock(mutex_);
  for (auto run = first_reaching(offset); run != runs_.end() && run->first < offset + bytes.size();
       ++run) {
    const std::uint64_t begin = std::max(offset, run->first);
    const std::uint64_t end = std::min(offset + bytes.size(), run->first + run->second.nbytes);
    read_run(run->second, begin - run->first, bytes.subspan(begin - offset, end - begin));
  }
}

void HeldPages::for_each(FunctionRef<void(std::uint64_t, Bytes)> visit) const {
  Buffer buffer;
  for (const auto& [offset, run] : runs_) {
    read_run(run, 0, buffer.reset(run.nbytes));
    visit(offset, buffer.bytes());
  }
}

void HeldPages::clear() {
  runs_.clear();
  scratch_.reset();
  scratch_nbytes_ = 0;
  memory_left_ = kMemoryNbytes;
}

}  // namespace slab
