#include "format/block.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {

void Block::throw_about(Cause cause, fmt::string_view format, fmt::format_args args) const {
  fail(cause, "{} at address {}: {}", what, address, fmt::vformat(format, args));
}

Block Block::part(std::uint64_t offset, std::uint64_t nbytes, const char* part_is) const {
  if (offset > bytes.size() || nbytes > bytes.size() - offset) {
    reject("expected {} bytes of {} at byte {}, but there are only {} in all", nbytes, part_is,
           offset, bytes.size());
  }
  return {owner, bytes.subspan(offset, nbytes), address + offset, part_is, widths};
}

void Cursor::reject_overrun(std::uint64_t nbytes) const {
  block_.reject("expected {} more bytes at byte {}, found {}", nbytes, position_, remaining());
}

std::uint64_t Cursor::narrow_or_wide(std::size_t width) {
  const Bytes field = bytes(width);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    if (i < sizeof value) {
      value |= std::uint64_t{field[i]} << (8 * i);
    } else if (field[i] != 0) {
      block_.reject("a number of {} bytes does not fit in 64 bits", width);
    }
  }
  return value;
}

std::uint64_t Cursor::number_or_none(std::size_t width) {
  if (std::ranges::all_of(bytes(width), [](Byte byte) { return byte == 0xff; })) return kNoAddress;
  position_ -= width;
  return number(width);
}

std::string_view Cursor::terminated_text(std::size_t alignment) {
  const std::string_view rest = as_text(block_.bytes.subspan(position_));
  const std::size_t length = rest.find('\0');
  if (length == std::string_view::npos) block_.reject("the name at byte {} has no end", position_);
  skip(round_up(length + 1, alignment));
  return rest.substr(0, length);
}

std::string_view Cursor::padded_text(std::uint64_t nbytes) {
  const std::string_view field = as_text(bytes(nbytes));
  return field.substr(0, field.find('\0'));
}

void Cursor::expect_signature(std::string_view signature) {
  const std::string_view found = as_text(bytes(signature.size()));
  if (found != signature) {
    block_.reject("expected the signature {}, found {}", quote(signature), quote(found));
  }
}

int Cursor::expect_version(int oldest, int newest) {
  const int version = u8();
  if (version < oldest || version > newest) {
    block_.reject(
        "expected version {}, found {}",
        oldest == newest ? std::to_string(newest) : fmt::format("{} to {}", oldest, newest),
        version);
  }
  return version;
}

}  // namespace slab
