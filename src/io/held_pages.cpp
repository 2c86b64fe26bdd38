#include "io/held_pages.hpp"

#include <algorithm>

namespace slab {

void HeldPages::write(std::uint64_t offset, Bytes bytes, std::uint64_t committed_nbytes) {
  const std::scoped_lock lock(mutex_);
  while (!bytes.empty()) {
    const std::size_t within = offset % kPageNbytes;
    const std::uint64_t start = offset - within;
    const Bytes part = bytes.first(std::min(bytes.size(), kPageNbytes - within));
    const auto found = pages_.find(start);
    if (found == pages_.end()) {
      Buffer content(std::min(kPageNbytes, committed_nbytes - start));
      if (part.size() < content.size()) file_.read(start, content.bytes());
      std::ranges::copy(part, content.data() + within);
      pages_.emplace(start, new_page(std::move(content)));
    } else if (Page& page = found->second; page.memory.size() > 0) {
      std::ranges::copy(part, page.memory.data() + within);
    } else {
      scratch_->write(page.spilled_at + within, part);
    }
    offset += part.size();
    bytes = bytes.subspan(part.size());
  }
}

HeldPages::Page HeldPages::new_page(Buffer content) {
  const std::size_t nbytes = content.size();
  if (pages_.size() < memory_nbytes_ / kPageNbytes) return {nbytes, std::move(content), 0};
  if (scratch_ == nullptr) scratch_ = file_.make_scratch();
  scratch_->write(scratch_nbytes_, content.bytes());
  return {nbytes, {}, std::exchange(scratch_nbytes_, scratch_nbytes_ + kPageNbytes)};
}

void HeldPages::read_page(const Page& page, std::size_t within, MutableBytes out) const {
  if (page.memory.size() == 0) return scratch_->read(page.spilled_at + within, out);
  std::copy_n(page.memory.data() + within, out.size(), out.begin());
}

void HeldPages::overlay(std::uint64_t offset, MutableBytes bytes) const {
  const std::scoped_lock lock(mutex_);
  for (auto page = pages_.lower_bound(offset - offset % kPageNbytes);
       page != pages_.end() && page->first < offset + bytes.size(); ++page) {
    const std::uint64_t begin = std::max(offset, page->first);
    const std::uint64_t end = std::min(offset + bytes.size(), page->first + page->second.nbytes);
    if (begin < end) read_page(page->second, begin - page->first, bytes.subspan(begin - offset, end - begin));
  }
}

void HeldPages::for_each(FunctionRef<void(std::uint64_t, Bytes)> visit) const {
  Buffer buffer;
  for (const auto& [offset, page] : pages_) {
    read_page(page, 0, buffer.reset(page.nbytes));
    visit(offset, buffer.bytes());
  }
}

void HeldPages::clear() {
  pages_.clear();
  scratch_.reset();
  scratch_nbytes_ = 0;
}

}  // namespace slab
