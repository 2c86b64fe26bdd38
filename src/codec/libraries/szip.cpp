// Filter 4 stores the decoded size in 4 bytes, and then a stream of CCSDS 121.0-B, as libhdf5's
// H5Zszip.c writes it. Pixels of 32 and 64 bits are shuffled first, and coded as bytes. Each
// scanline is padded to whole blocks.
//
// libaec's own szlib.h would do those two steps, but it takes a stream that ends early for a whole
// one, and hands out stale memory for the rest.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_AEC

#include <libaec.h>

#include <algorithm>
#include <new>
#include <optional>

#include "base/arithmetic.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

constexpr std::size_t kSzipPrefixNbytes = 4;

struct SzipLayout {
  // Returns nothing for parameters that libhdf5 never stores.
  static std::optional<SzipLayout> of(const Filter& filter) {
    constexpr std::uint32_t kBigEndian = 16;
    constexpr std::uint32_t kNearestNeighbour = 32;
    if (filter.parameters.size() != 4) return std::nullopt;
    const std::uint32_t options = filter.parameters[0];
    const std::uint32_t block = filter.parameters[1];
    const std::uint32_t bits = filter.parameters[2];
    const std::uint32_t line = filter.parameters[3];
    const bool is_shuffled = bits == 32 || bits == 64;
    if (block == 0 || block > 32 || block % 2 != 0 || line < block || line > 4096 || bits == 0 ||
        (bits > 24 && !is_shuffled)) {
      return std::nullopt;
    }
    SzipLayout layout;
    layout.coding.bits_per_sample = is_shuffled ? 8 : bits;
    layout.coding.block_size = block;
    layout.coding.rsi = ceil_div(line, block);
    layout.coding.flags = AEC_NOT_ENFORCE | ((options & kBigEndian) != 0 ? AEC_DATA_MSB : 0) |
                          ((options & kNearestNeighbour) != 0 ? AEC_DATA_PREPROCESS : 0);
    layout.sample_nbytes = std::bit_ceil(ceil_div(layout.coding.bits_per_sample, 8));
    layout.pixel_nbytes = is_shuffled ? bits / 8 : layout.sample_nbytes;
    layout.line_nbytes = line * layout.sample_nbytes;
    layout.padded_line_nbytes = round_up(line, block) * layout.sample_nbytes;
    return layout;
  }

  [[nodiscard]] bool is_shuffled() const { return pixel_nbytes != sample_nbytes; }

  // Returns libaec's description of the job.
  [[nodiscard]] aec_stream stream(Bytes in, MutableBytes out) const {
    aec_stream result = coding;
    result.next_in = in.data();
    result.avail_in = in.size();
    result.next_out = out.data();
    result.avail_out = out.size();
    return result;
  }

  aec_stream coding{};
  std::size_t sample_nbytes = 0;
  std::size_t pixel_nbytes = 0;
  std::size_t line_nbytes = 0;
  std::size_t padded_line_nbytes = 0;
};

void decode_szip_samples(const SzipLayout& layout, Bytes in, MutableBytes out) {
  aec_stream stream = layout.stream(in, out);
  const int status = aec_buffer_decode(&stream);
  if (status == AEC_MEM_ERROR) throw std::bad_alloc();
  if (status != AEC_OK || stream.avail_out != 0) fail_damaged_stream();
}

void decode_szip_lines(const SzipLayout& layout, Bytes in, MutableBytes out) {
  const std::size_t line = layout.line_nbytes;
  const std::size_t padding = layout.padded_line_nbytes - line;
  if (padding == 0) return decode_szip_samples(layout, in, out);
  Buffer padded(out.size() + (out.size() - 1) / line * padding);
  decode_szip_samples(layout, in, padded.bytes());
  for (std::size_t from = 0, to = 0; to < out.size(); from += line + padding, to += line) {
    std::memcpy(&out[to], padded.data() + from, std::min(line, out.size() - to));
  }
}

Bytes decode_szip(const Filter& filter, Bytes in, MutableBytes out) {
  const std::optional<SzipLayout> layout = SzipLayout::of(filter);
  if (!layout) fail(Cause::corrupt, "its parameters describe no blocks and scanlines");
  if (in.size() <= kSzipPrefixNbytes) fail_damaged_stream();
  const std::size_t nbytes = load<std::uint32_t>(in.data());
  if (nbytes > out.size()) fail_too_long(out);
  if (nbytes == 0 || nbytes % layout->pixel_nbytes != 0) fail_damaged_stream();
  in = in.subspan(kSzipPrefixNbytes);
  out = out.first(nbytes);
  if (!layout->is_shuffled()) {
    decode_szip_lines(*layout, in, out);
    return out;
  }
  Buffer planes(nbytes);
  decode_szip_lines(*layout, in, planes.bytes());
  const auto size = static_cast<Index>(layout->pixel_nbytes);
  const Index count = std::ssize(out) / size;
  gather({planes.data(), 1, count}, {out.data(), size}, count, size);
  return out;
}

// The coder takes the bits above a sample's precision for zeros.
bool fit_szip_precision(const SzipLayout& layout, Bytes samples) {
  const std::size_t size = layout.sample_nbytes;
  const unsigned bits = layout.coding.bits_per_sample;
  if (bits == 8 * size) return true;
  const bool is_big_endian = (layout.coding.flags & AEC_DATA_MSB) != 0;
  std::uint32_t used = 0;
  for (std::size_t at = 0; at < samples.size(); at += size) {
    for (std::size_t i = 0; i < size; ++i) {
      used |= std::uint32_t{samples[at + i]} << 8 * (is_big_endian ? size - 1 - i : i);
    }
  }
  return used >> bits == 0;
}

// The last line is filled up too. The padding is what costs the fewest bits.
Buffer pad_szip_lines(const SzipLayout& layout, Bytes samples) {
  const std::size_t line = layout.line_nbytes;
  const std::size_t size = layout.sample_nbytes;
  const bool codes_differences = (layout.coding.flags & AEC_DATA_PREPROCESS) != 0;
  Buffer padded(ceil_div(samples.size(), line) * layout.padded_line_nbytes);
  Byte* to = padded.data();
  for (std::size_t from = 0; from < samples.size(); from += line) {
    const Byte* const end = to + layout.padded_line_nbytes;
    to = std::copy_n(&samples[from], std::min(line, samples.size() - from), to);
    for (; to < end; ++to) *to = codes_differences ? *(to - size) : Byte{0};
  }
  return padded;
}

// As in libhdf5, a chunk that would grow skips the filter.
Bytes encode_szip(const Filter& filter, Bytes in, MutableBytes out) {
  const std::optional<SzipLayout> layout = SzipLayout::of(filter);
  if (!layout || in.size() > UINT32_MAX || in.size() % layout->pixel_nbytes != 0 ||
      !fit_szip_precision(*layout, in)) {
    return {};
  }
  Buffer planes;
  if (layout->is_shuffled()) {
    const auto size = static_cast<Index>(layout->pixel_nbytes);
    split_into_planes(in.data(), planes.reset(in.size()).data(), std::ssize(in) / size, size);
    in = planes.bytes();
  }
  const Buffer padded = pad_szip_lines(*layout, in);
  aec_stream stream = layout->stream(padded.bytes(), out.subspan(kSzipPrefixNbytes, in.size()));
  const int status = aec_buffer_encode(&stream);
  if (status == AEC_MEM_ERROR) throw std::bad_alloc();
  if (status != AEC_OK) return {};
  store(out.data(), static_cast<std::uint32_t>(in.size()));
  return out.first(kSzipPrefixNbytes + stream.total_out);
}

}  // namespace

constinit const Codec kSzip{
    .encoded_bound = compressor_bound,
    .decode = decode_szip,
    .max_expansion = 8192,  // One code stands for up to 64 blocks of 32 samples of 4 bytes.
    .encode = encode_szip};

}  // namespace slab

#else

constinit const slab::Codec slab::kSzip{};

#endif
