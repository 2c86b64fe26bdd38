// RFC 1950 gives the header and the trailer of a stream, and RFC 1951, section 3.2.3, its blocks.

#include "codec/inflate/stream.hpp"

#include <algorithm>

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab::interleaved {
namespace {

std::uint32_t adler32_of(Bytes bytes) {
#ifdef H5SLAB_WITH_LIBDEFLATE
  return libdeflate_adler32(1, bytes.data(), bytes.size());
#else
  return static_cast<std::uint32_t>(adler32_z(1, bytes.data(), bytes.size()));
#endif
}

}  // namespace

H5SLAB_INFLATE_ROUTINE bool Stream::start(Bytes stored, MutableBytes decoded) {
  in = {stored.data(), 0, 8 * stored.size()};
  quick_position_end = in.nbits - std::min(in.nbits, kInputMarginNbits);
  out = out_begin = decoded.data();
  out_end = out + decoded.size();
  quick_out_end = out_end - std::min(decoded.size(), kOutputMarginNbytes);
  is_last_block = is_sound = false;

  // The method must be deflate, with a window of at most 32 KiB and no preset dictionary.
  const std::uint16_t header = swap_bytes(static_cast<std::uint16_t>(in.take(16)));
  return header % 31 == 0 && (header & 0x8f20) == 0x0800 && open_block();
}

H5SLAB_INFLATE_ROUTINE bool Stream::open_block() {
  while (!is_last_block) {
    is_last_block = in.take(1) != 0;
    const std::uint64_t type = in.take(2);
    if (in.is_overrun() || type == 3) return false;
    if (type == 2) return tables.read_codes(in);
    if (type == 1) {
      tables.use_fixed_codes();
      return true;
    }
    if (!copy_stored_block()) return false;
  }
  check_trailer();
  return false;
}

H5SLAB_INFLATE_ROUTINE bool Stream::copy_stored_block() {
  in.skip_to_byte();
  const std::uint64_t nbytes = in.take(16);
  if ((nbytes ^ in.take(16)) != 0xffff) return false;
  const std::uint64_t first = in.position / 8;
  in.position += 8 * nbytes;
  if (in.is_overrun() || std::cmp_greater(nbytes, out_end - out)) return false;
  out = std::copy_n(in.data + first, nbytes, out);
  return true;
}

H5SLAB_INFLATE_ROUTINE void Stream::check_trailer() {
  in.skip_to_byte();
  const std::uint32_t expected = swap_bytes(static_cast<std::uint32_t>(in.take(32)));
  is_sound = !in.is_overrun() && out == out_end && expected == adler32_of({out_begin, out_end});
}

H5SLAB_INFLATE_STEP bool Stream::take_match(std::size_t length, std::uint64_t bits) {
  DistanceEntry entry = tables.distance(bits);
  if (entry.nbits() == 0) entry = tables.long_distance(bits);
  in.position += entry.nbits();
  const std::size_t distance = entry.distance(bits);
  const auto room = static_cast<std::size_t>(out_end - out);
  if (distance == 0 || std::cmp_greater(distance, out - out_begin) || length > room) return false;

  Byte* const to = out;
  out += length;
  const std::size_t wide_nbytes = std::min(length, room - std::min(room, kVectorNbytes));
  if (wide_nbytes > 0) copy_match(to, wide_nbytes, distance);
  for (std::size_t i = wide_nbytes; i < length; ++i) to[i] = *(to + i - distance);
  return true;
}

H5SLAB_INFLATE_ROUTINE bool Stream::take_careful_step() {
  while (!in.is_overrun()) {
    std::uint64_t bits = in.peek();
    TokenEntry token = tables.token(bits);
    if (token.nbits() == 0) token = tables.long_token(bits);
    if (token.nbits() == 0) return false;
    in.position += token.nbits();
    bits >>= token.nbits();

    std::size_t length = token.length();
    if (length == TokenEntry::kUnusual) {
      if (token.value() == 0) return open_block();
      const auto [base, extra_nbits] = kLengthRanges[token.value()];
      if (base == 0) return false;
      length = base + low_bits(bits, extra_nbits);
      in.position += extra_nbits;
      bits >>= extra_nbits;
    }
    if (token.is_literal()) {
      if (out == out_end) return false;
      *out++ = token.value();
    } else if (!take_match(length, bits)) {
      return false;
    }
    // A match of the greatest length is mostly followed by another.
    if (length != kMaxMatchLength && allows_quick_step()) return true;
  }
  return false;
}

}  // namespace slab::interleaved
