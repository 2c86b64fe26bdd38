// The framing that the LZ4 and bitshuffle filters share, in big-endian numbers: 8 bytes for the
// decoded size and 4 for that of a block, then each block behind 4 bytes for its encoded size.
#pragma once

#include "base/error.hpp"
#include "codec/codec.hpp"

namespace slab {

class BlockFrames {
 public:
  BlockFrames(Bytes in, MutableBytes out) : rest_(in) {
    decoded_nbytes_ = number<std::uint64_t>();
    block_nbytes_ = number<std::uint32_t>();
    if (decoded_nbytes_ > out.size()) fail_too_long(out);
  }

  [[nodiscard]] std::size_t decoded_nbytes() const { return decoded_nbytes_; }
  [[nodiscard]] std::size_t block_nbytes() const { return block_nbytes_; }

  Bytes next_block() { return take(number<std::uint32_t>()); }

  Bytes take(std::size_t nbytes) {
    if (nbytes > rest_.size()) {
      fail(Cause::corrupt, "expected {} more bytes, found {}", nbytes, rest_.size());
    }
    return std::exchange(rest_, rest_.subspan(nbytes)).first(nbytes);
  }

 private:
  template <class T>
  T number() {
    return swap_bytes(load<T>(take(sizeof(T)).data()));
  }

  Bytes rest_;
  std::size_t decoded_nbytes_;
  std::size_t block_nbytes_;
};

// Each fills `out` exactly, or fails as "corrupt". They exist if the build has the library.
void decode_lz4_block(Bytes in, MutableBytes out);
void decode_zstd_block(Bytes in, MutableBytes out);

}  // namespace slab
