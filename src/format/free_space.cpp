#include "format/free_space.hpp"

#include <tuple>

#include "format/checksum.hpp"

namespace slab {

FreeSpaceManager::FreeSpaceManager(const Container& file, Address address)
    : header_(file.checksummed_block(
          address, 14 + 7 * file.widths().length + file.widths().address + kChecksumNbytes,
          "free-space header")) {
  Cursor cursor(header_);
  cursor.expect_signature("FSHD");
  cursor.expect_version(0, 0);
  cursor.skip(1 + 2 * file.widths().length);  // Whose it is, and totals.
  section_count_ = cursor.length();
  cursor.skip(file.widths().length + 6);  // Sections that are not stored, and how the list grows.
  offset_nbytes_ = (cursor.u16() + 7) / 8;
  size_nbytes_ = width_for(cursor.length());
  const Address list = cursor.address();
  const std::uint64_t used_nbytes = cursor.length();
  allocated_nbytes_ = cursor.length();
  if (list == kNoAddress) return;
  sections_ = file.checksummed_block(list, used_nbytes, "free-space list");
  Cursor inside(sections_);
  inside.expect_signature("FSSE");
  inside.expect_version(0, 0);
  if (inside.address() != address) {
    sections_.reject("it does not belong to the header at {}", address);
  }
}

void FreeSpaceManager::for_each_run(RunVisitor visit) const {
  visit(header_.address, header_.bytes.size());
  if (!sections_.bytes.empty()) visit(sections_.address, allocated_nbytes_);
}

// The sections are grouped by size.
std::size_t FreeSpaceManager::read_sections(SectionVisitor visit) const {
  Cursor cursor(sections_, 5 + sections_.widths.address);
  for (std::uint64_t seen = 0; seen < section_count_;) {
    const std::uint64_t count = cursor.number(width_for(section_count_));
    const std::uint64_t nbytes = cursor.number(size_nbytes_);
    for (std::uint64_t i = 0; i < count; ++i, ++seen) {
      const std::uint64_t offset = cursor.number(offset_nbytes_);
      visit(offset, nbytes, cursor);
    }
  }
  return cursor.position();
}

void FreeSpaceManager::for_each_section(RunVisitor visit) const {
  if (sections_.bytes.empty()) return;
  std::ignore = read_sections([&](std::uint64_t offset, std::uint64_t nbytes, Cursor& rest) {
    visit(offset, nbytes);
    rest.skip(1);
  });
}

// Early versions of libhdf5 1.8 gave sizes fewer bytes. Later ones misread such a list, and crash.
void FreeSpaceManager::verify_sections_of_heap() const {
  constexpr unsigned kSingle = 0;
  constexpr unsigned kFirstRow = 1;
  if (sections_.bytes.empty()) return;
  const std::size_t end = read_sections([&](std::uint64_t, std::uint64_t, Cursor& rest) {
    const unsigned kind = rest.u8();
    if (kind == kSingle) return;
    if (kind != kFirstRow) sections_.reject("a section is of the unknown class {}", kind);
    rest.skip(offset_nbytes_ + 6);  // Its indirect block, and its row, column and count there.
  });
  if (end + kChecksumNbytes > sections_.bytes.size()) sections_.reject("its sections overrun it");
}

}  // namespace slab
