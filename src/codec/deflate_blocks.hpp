// Two kinds of deflate block (RFC 1951) that need no search for repeats. Neither is ever the last.
#pragma once

#include "base/bytes.hpp"

namespace slab {

class DeflateBlocks {
 public:
  // `out` has room for what is added, 5 bytes for each block, and 512 more.
  explicit DeflateBlocks(MutableBytes out) : out_(out) {}

  // From 1 to 65,535 bytes: each by a Huffman code, or all as they are if that is shorter.
  void add_literals(Bytes bytes);

  // At least 1,024 of them.
  void add_run(Byte value, std::size_t count);

  // Ends on a byte, so that another encoder's blocks can follow. Returns the size.
  std::size_t finish();

 private:
  struct Code;

  void put(std::uint64_t bits, unsigned count);
  void put(const Code& code, std::size_t symbol);
  void put_header(const Code& code);
  void put_stored(Bytes bytes);

  MutableBytes out_;
  std::uint64_t position_ = 0;  // In bits.
  std::uint64_t pending_ = 0;   // The bits of the last, unfinished byte.
};

}  // namespace slab
