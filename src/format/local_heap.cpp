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
  cursor.skip(file.widths().length);  // The free list.
  data_ = cursor.address();
  file.check_range(data_, data_nbytes_, "local heap data");
}

void LocalHeap::for_each_run(RunVisitor visit) const {
  visit(header_.address, round_up<std::uint64_t>(header_.bytes.size(), 8));
  visit(data_, data_nbytes_);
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
