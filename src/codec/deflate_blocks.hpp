// DeflateBlocks writes deflate blocks that need no search for repeats: stored ones (RFC 1951,
// section 3.2.4), and those with a Huffman code of their own (section 3.2.7). None is marked as the
// last.
#pragma once

#include "base/bytes.hpp"

namespace slab {

class DeflateBlocks {
 public:
  // `out` must have room for what is added, 5 bytes for each block, and 512 more.
  explicit DeflateBlocks(MutableBytes out) : out_(out) {}

  // Adds 1 to 65,535 bytes: each by a Huffman code, or all as they are if that is shorter.
  void add_literals(Bytes bytes);

  // Adds `count` copies of one byte. There must be at least 1,024.
  void add_run(Byte value, std::size_t count);

  // Ends on a byte, so that another encoder's blocks can follow. Returns the bytes written.
  std::size_t finish();

 private:
  struct Code;

  void put(std::uint64_t bits, unsigned count);
  void put(const Code& code, std::size_t symbol);
  void put_header(const Code& code);
  void put_stored(Bytes bytes);

  MutableBytes out_;
  std::uint64_t position_ = 0;  // It counts bits.
  std::uint64_t pending_ = 0;   // These are the bits of the last, unfinished byte.
};

}  // namespace slab
