// Decodes an LZ4 job with a team of lanes (see team.hpp). All lanes read each sequence's header,
// and then share its bytes.
//
// Every sequence moves on in the input and stops at its end, so the time is linear in the sizes of
// the input and the output, whatever the bytes. It accepts the blocks that the format allows
// (doc/lz4_Block_format.md in lz4/lz4).
#pragma once

#include "codec/device/lz4_job.hpp"
#include "codec/device/team.hpp"

namespace slab {

template <class Team>
class Lz4Decoder {
 public:
  H5SLAB_TEAM_CODE Lz4Decoder(const Team& team, const Lz4Job& job) : team_(team), job_(job) {}

  // Decodes the job, and may be called only once. Returns false if the input is damaged, and the
  // output then holds unspecified bytes.
  [[nodiscard]] H5SLAB_TEAM_CODE bool run() {
    if (job_.block_nbytes == 0) {
      if (job_.in_nbytes != job_.out_nbytes) return false;
      copy_literals(job_.in_nbytes);
    }
    while (out_ < job_.out_nbytes) {
      if (job_.in_nbytes - in_ < 4) return false;
      std::uint32_t stored_nbytes = 0;
      for (int b = 0; b < 4; ++b) {
        stored_nbytes |= std::uint32_t{job_.in[in_++]}
                         << 8 * (job_.has_little_endian_sizes ? b : 3 - b);
      }
      if (stored_nbytes > job_.in_nbytes - in_) return false;
      const std::uint32_t nbytes = std::min(job_.block_nbytes, job_.out_nbytes - out_);
      if (job_.has_stored_blocks && stored_nbytes == nbytes) {
        copy_literals(nbytes);
      } else if (!decode_block(in_ + stored_nbytes, out_ + nbytes)) {
        return false;
      }
    }
    return true;
  }

 private:
  static constexpr std::uint32_t kMinMatch = 4;

  // The format's "End of block conditions" keep matches away from the end: they start and end at
  // least so far from it.
  static constexpr std::uint32_t kLastMatchStart = 12;
  static constexpr std::uint32_t kLastLiterals = 5;

  H5SLAB_TEAM_CODE bool decode_block(std::uint32_t in_end, std::uint32_t out_end) {
    const std::uint32_t out_begin = out_;
    while (in_ < in_end) {
      const std::uint32_t token = job_.in[in_++];
      const std::uint32_t literals = take_length(token >> 4, in_end);
      if (literals > in_end - in_ || literals > out_end - out_) return false;
      copy_literals(literals);
      if (in_ == in_end) return out_ == out_end;

      if (in_end - in_ < 2 || out_end - out_ < kLastMatchStart) return false;
      const std::uint32_t distance = job_.in[in_] | std::uint32_t{job_.in[in_ + 1]} << 8;
      in_ += 2;
      const std::uint32_t extra = take_length(token & 15, in_end);
      if (distance == 0 || distance > out_ - out_begin ||
          extra > out_end - out_ - kLastLiterals - kMinMatch) {
        return false;
      }
      copy_match(distance, extra + kMinMatch);
    }
    return false;
  }

  // A length that is cut off, or too great for 32 bits, becomes one that fits in no block.
  H5SLAB_TEAM_CODE std::uint32_t take_length(std::uint32_t nibble, std::uint32_t in_end) {
    constexpr std::uint32_t kTooLong = ~0U;
    std::uint32_t length = nibble;
    for (bool goes_on = nibble == 15; goes_on;) {
      if (in_ == in_end || length > kTooLong - 255) return kTooLong;
      const std::uint32_t byte = job_.in[in_++];
      length += byte;
      goes_on = byte == 255;
    }
    return length;
  }

  H5SLAB_TEAM_CODE void copy_literals(std::uint32_t count) {
    copy(job_.in + in_, count, [](std::uint32_t i) { return i; });
    in_ += count;
  }

  // A match that overlaps itself repeats its first `distance` bytes. Taking every byte from those
  // keeps the lanes independent.
  H5SLAB_TEAM_CODE void copy_match(std::uint32_t distance, std::uint32_t count) {
    const Byte* const from = job_.out + (out_ - distance);
    if (distance >= count) return copy(from, count, [](std::uint32_t i) { return i; });
    copy(from, count, [distance](std::uint32_t i) { return i % distance; });
  }

  template <class Place>
  H5SLAB_TEAM_CODE void copy(const Byte* from, std::uint32_t count, Place place) {
    Byte* const to = job_.out + out_;
    team_.each([&](std::uint32_t lane) {
      constexpr std::uint32_t kInFlight = 8;  // Loads, since each waits long for memory.
      std::uint32_t done = 0;
      for (; count - done >= kInFlight * Team::kSize; done += kInFlight * Team::kSize) {
        std::array<Byte, kInFlight> bytes;
        H5SLAB_UNROLL()
        for (std::uint32_t k = 0; k < kInFlight; ++k) {
          bytes[k] = from[place(done + k * Team::kSize + lane)];
        }
        H5SLAB_UNROLL()
        for (std::uint32_t k = 0; k < kInFlight; ++k) to[done + k * Team::kSize + lane] = bytes[k];
      }
      H5SLAB_UNROLL(1)
      for (std::uint32_t i = lane; i < count - done; i += Team::kSize) {
        to[done + i] = from[place(done + i)];
      }
    });
    out_ += count;
  }

  const Team& team_;
  Lz4Job job_;
  std::uint32_t in_ = 0;  // Both count from the start of the job's buffer.
  std::uint32_t out_ = 0;
};

}  // namespace slab
