// The LZ4 and bitshuffle filters frame their blocks alike, with big-endian numbers: 8 bytes for the
// decoded size and 4 for that of a block, then each block behind 4 bytes for its encoded size.
// LZ4/LZ4_HDF5_format.md in HDFGroup/hdf5_plugins defines it.
#pragma once

#include <algorithm>

#include "base/error.hpp"
#include "codec/codec.hpp"

namespace slab {

// Reads that framing from bytes that it borrows, and fails as "corrupt" at their end.
class FrameReader {
 public:
  explicit FrameReader(Bytes in) : rest_(in) {
    decoded_nbytes_ = number<std::uint64_t>();
    block_nbytes_ = number<std::uint32_t>();
  }

  // Returns the part of `out` that the decoded bytes will fill. Fails if they do not fit.
  [[nodiscard]] MutableBytes room_in(MutableBytes out) const {
    if (decoded_nbytes_ > out.size()) fail_too_long(out);
    return out.first(decoded_nbytes_);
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

// Writes that framing into memory that has room for it.
class FrameWriter {
 public:
  FrameWriter(MutableBytes out, std::uint64_t decoded_nbytes, std::size_t block_nbytes)
      : out_(out) {
    store(out.data(), swap_bytes(decoded_nbytes));
    store(&out[8], swap_bytes(static_cast<std::uint32_t>(block_nbytes)));
  }

  // Returns where the next block goes. end_block() takes the size that it came to.
  [[nodiscard]] MutableBytes room() const { return out_.subspan(used_ + 4); }
  void end_block(std::size_t nbytes) {
    store(&out_[used_], swap_bytes(static_cast<std::uint32_t>(nbytes)));
    used_ += 4 + nbytes;
  }

  Bytes finish(Bytes unframed) {
    std::ranges::copy(unframed, out_.subspan(used_).begin());
    return out_.first(used_ + unframed.size());
  }

 private:
  MutableBytes out_;
  std::size_t used_ = 12;
};

// These exist if the build has the library. A decoder fills `out` exactly, or fails as "corrupt".
// An encoder returns how much of `out` it filled.
void decode_lz4_block(Bytes in, MutableBytes out);
void decode_zstd_block(Bytes in, MutableBytes out);
std::size_t encode_lz4_block(Bytes in, MutableBytes out, int level);
std::size_t encode_zstd_block(Bytes in, MutableBytes out, int level);

}  // namespace slab
