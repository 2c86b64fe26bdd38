// Every parser holds its metadata as a Block, and reads it through a Cursor. The cursor checks each
// access, and its errors say which structure is damaged and where it is.
//
// The parsers cite the "HDF5 File Format Specification Version 4.0" (doxygen/dox/H5.format.4.0.dox
// in libhdf5's source). Some editions number its sections differently, so each citation gives the
// title too. Any parser fails as "corrupt" on bytes that break the format.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace slab {

// An address is an offset from the superblock, which a user block may have moved from the start of
// the file.
using Address = std::uint64_t;
inline constexpr Address kNoAddress = ~Address{0};

// The superblock says how many bytes an address and a length take in this file.
struct Widths {
  std::size_t address = 8;
  std::size_t length = 8;
};

// Returns how many bytes libhdf5 gives to a field whose values go up to `greatest`.
inline std::size_t width_for(std::uint64_t greatest) {
  return (std::bit_width(greatest | 1U) + 7) / 8;
}

// A block holds some bytes of one structure. Its copies share the bytes, and keep them alive unless
// `owner` is null. `what` names the structure in errors.
struct Block {
  std::shared_ptr<const Buffer> owner;
  Bytes bytes;
  Address address = kNoAddress;
  const char* what = "";
  Widths widths;

  // Fails as "corrupt", with a message that names this block and its address.
  template <class... Args>
  [[noreturn]] void reject(fmt::format_string<const Args&...> format, const Args&... args) const {
    throw_about(Cause::corrupt, text_of_format(format), fmt::make_format_args(args...));
  }
  [[noreturn]] void throw_about(Cause cause, fmt::string_view format, fmt::format_args args) const;

  // Returns a part of this block under the name `part_is`. Fails unless it lies within the block.
  [[nodiscard]] Block part(std::uint64_t offset, std::uint64_t nbytes, const char* part_is) const;
};

// A cursor reads a block's fields in order, and fails as "corrupt" at its end. It borrows the
// block. Numbers are little-endian.
class Cursor {
 public:
  explicit Cursor(const Block& block, std::uint64_t position = 0) : block_(block) {
    skip(position);
  }
  explicit Cursor(Block&& block, std::uint64_t position = 0) = delete;

  [[nodiscard]] const Block& block() const { return block_; }
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] std::size_t remaining() const { return block_.bytes.size() - position_; }

  Bytes bytes(std::uint64_t nbytes) {
    if (nbytes > remaining()) reject_overrun(nbytes);
    position_ += nbytes;
    return block_.bytes.subspan(position_ - nbytes, nbytes);
  }
  void skip(std::uint64_t nbytes) { bytes(nbytes); }
  Block sub_block(std::uint64_t nbytes, const char* what) {
    skip(nbytes);
    return block_.part(position_ - nbytes, nbytes, what);
  }

  std::uint8_t u8() { return bytes(1)[0]; }
  std::uint16_t u16() { return load<std::uint16_t>(bytes(2).data()); }
  std::uint32_t u32() { return load<std::uint32_t>(bytes(4).data()); }
  std::uint64_t u64() { return load<std::uint64_t>(bytes(8).data()); }
  std::uint64_t number(std::size_t width) { return width == 8 ? u64() : narrow_or_wide(width); }

  // Reads a number, and returns 2^64 - 1 if all its bits are set: "undefined" or "unlimited".
  std::uint64_t number_or_none(std::size_t width);

  Address address() {
    return block_.widths.address == 8 ? u64() : number_or_none(block_.widths.address);
  }
  std::uint64_t length() { return number(block_.widths.length); }

  // Reads text up to a NUL. Skips the NUL, and padding up to a multiple of `alignment` bytes.
  std::string_view terminated_text(std::size_t alignment = 1);

  // Reads a field of `nbytes`, and returns its text up to the first NUL, if there is one.
  std::string_view padded_text(std::uint64_t nbytes);

  void expect_signature(std::string_view signature);

  // Reads a version byte and returns it. Fails unless it lies in this range.
  int expect_version(int oldest, int newest);

 private:
  [[noreturn]] void reject_overrun(std::uint64_t nbytes) const;
  std::uint64_t narrow_or_wide(std::size_t width);

  const Block& block_;
  std::size_t position_ = 0;
};

}  // namespace slab
