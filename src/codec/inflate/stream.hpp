#pragma once

#include "codec/inflate/block_tables.hpp"

namespace slab::interleaved {

// One zlib stream that is being inflated. Its own members can take any token, and check every
// bound. The quick steps take the usual tokens, and only far from both ends.
//
// Members that return a bool say whether the stream goes on. After that, `is_sound` has the
// verdict.
struct Stream {
  // A quick step touches no more than this from where it starts.
  static constexpr std::uint64_t kInputMarginNbits = 128;
  static constexpr std::size_t kOutputMarginNbytes = 3 * kVectorNbytes;

  BitInput in;
  Byte* out;
  std::uint64_t quick_position_end;
  Byte* quick_out_end;
  Byte* out_begin;
  Byte* out_end;
  bool is_last_block;
  bool is_sound;
  BlockTables tables;

  // Borrows both.
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool start(Bytes stored, MutableBytes decoded);

  [[nodiscard]] bool allows_quick_step() const {
    return in.position < quick_position_end && out < quick_out_end;
  }

  // Takes at least one token, and goes on for as long as quick steps would be of no use.
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool take_careful_step();

 private:
  // Goes to the first token of the next block that has codes.
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool open_block();
  [[nodiscard]] H5SLAB_INFLATE_ROUTINE bool copy_stored_block();
  H5SLAB_INFLATE_ROUTINE void check_trailer();

  // Reads the distance from `bits`, which are those at the input's position.
  [[nodiscard]] H5SLAB_INFLATE_STEP bool take_match(std::size_t length, std::uint64_t bits);
};

}  // namespace slab::interleaved
