#include "format/local_heap.hpp"

#include <algorithm>

namespace slab {

LocalHeap::LocalHeap(const Container& file, Address address) : file_(file) {
  header_ = file.block(address, 8 + 2 * file.widths().length + file.widths().address, "local heap");
  Cursor cursor(header_);
  cursor.expect_signature("HEAP");
  cursor.expect_version(0, 0);
  cursor.skip(3);
  data_nbytes_ = cursor.length();
  first_free_ = cursor.length();
  data_ = cursor.address();
  file.check_range(data_, data_nbytes_, "local heap data");
}

void LocalHeap::for_each_run(RunVisitor visit) const {
  visit(header_.address, round_up<std::uint64_t>(header_.bytes.size(), 8));
  visit(data_, data_nbytes_);
  constexpr std::uint64_t kEndOfList = 1;
  const std::size_t prefix_nbytes = 2 * file_.widths().length;
  std::uint64_t unclaimed = data_nbytes_;
  for (std::uint64_t at = first_free_; at != kEndOfList;) {
    if (at >= data_nbytes_) {
      header_.reject("a free block starts at byte {} of {}", at, data_nbytes_);
    }
    const Block block = file_.block(data_ + at, prefix_nbytes, "free block of a local heap");
    Cursor cursor(block);
    const std::uint64_t next = cursor.length();
    const std::uint64_t nbytes = cursor.length();
    if (next == 0 || nbytes == 0 || nbytes > std::min(unclaimed, data_nbytes_ - at)) {
      block.reject("it has {} bytes, and is followed by byte {}", nbytes, next);
    }
    unclaimed -= nbytes;
    at = next;
  }
}

std::string LocalHeap::text_at(std::uint64_t offset) {
  constexpr std::uint64_t kPageNbytes = 4096;
  std::string text;
  for (std::uint64_t at = offset; at < data_nbytes_; at = offset + text.size()) {
    const std::uint64_t start = at - at % kPageNbytes;
    if (page_.address != data_ + start) {
      page_ = file_.block(data_ + start, std::min(kPageNbytes, data_nbytes_ - start),
                          "local heap data");
    }
    const std::string_view rest = as_text(page_.bytes).substr(at - start);
    const std::size_t end = rest.find('\0');
    text += rest.substr(0, end);
    if (end != std::string_view::npos) return text;
  }
  fail(Cause::corrupt, "local heap data at address {}: the name at byte {} of {} has no end", data_,
       offset, data_nbytes_);
}

}  // namespace slab
