// zlib must inflate what our encoder writes, to the same bytes and up to the stream's last byte.
//
// The encoder's own paths begin at 16 KiB, where mutations of plain bytes do not get. So an input
// is a recipe: a level, and then stretches, each of which may be long.

#define ZLIB_CONST
#include <fuzzer/FuzzedDataProvider.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "base/arithmetic.hpp"
#include "codec/codec.hpp"
#include "codec/deflate_blocks.hpp"
#include "codec/deflate_encoder.hpp"

namespace {

using slab::Byte;
using slab::Bytes;

constexpr std::size_t kSegmentNbytes = 16 * slab::kKiB;
constexpr std::size_t kEnoughNbytes = 20 * kSegmentNbytes;
constexpr std::size_t kMostStretches = 12;

// Coverage of this loop would tell nothing, and take most of the time.
[[clang::no_sanitize("coverage", "address", "undefined")]]
void fill_with_noise(Byte* out, std::size_t nbytes, std::uint64_t state, unsigned spread) {
  for (std::size_t i = 0; i < nbytes; ++i) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    out[i] = static_cast<Byte>((state >> 32) * spread >> 32);
  }
}

// Near a multiple of a segment, or of any length.
std::size_t choose_length(FuzzedDataProvider& input) {
  const auto segments = input.ConsumeIntegralInRange<std::size_t>(0, 5);
  const auto near = input.ConsumeIntegral<std::int8_t>();
  if (segments == 0) return input.ConsumeIntegral<std::uint16_t>() >> (near & 15);
  return segments * kSegmentNbytes + near;
}

void append_noise(FuzzedDataProvider& input, std::vector<Byte>& plain) {
  const auto spread = input.ConsumeIntegralInRange<unsigned>(1, 256);
  const std::size_t start = plain.size();
  plain.resize(start + choose_length(input));
  fill_with_noise(plain.data() + start, plain.size() - start, input.ConsumeIntegral<Byte>(),
                  spread);
}

// Counts that lie orders of magnitude apart give codes whose length must be limited.
void append_histogram(FuzzedDataProvider& input, std::vector<Byte>& plain) {
  const std::size_t end = plain.size() + 4 * kSegmentNbytes;
  Byte symbol = input.ConsumeIntegral<Byte>();
  for (int groups = input.ConsumeIntegralInRange(1, 20); groups > 0; --groups) {
    const std::size_t count = (input.ConsumeIntegralInRange(4, 7) << 12) >> (groups - 1) % 15;
    for (int n = 1 << input.ConsumeIntegralInRange(0, 6); n > 0; --n) {
      plain.insert(plain.end(), std::min(count, end - plain.size()), symbol++);
    }
  }
}

void append_repeat(FuzzedDataProvider& input, std::vector<Byte>& plain) {
  if (plain.empty()) return;
  const std::size_t from =
      plain.size() - input.ConsumeIntegralInRange<std::size_t>(1, plain.size());
  std::size_t end = plain.size();
  plain.resize(end + choose_length(input));
  while (end < plain.size()) {
    const std::size_t nbytes = std::min(end - from, plain.size() - end);
    std::memcpy(&plain[end], &plain[from], nbytes);
    end += nbytes;
  }
}

void append_stretch(FuzzedDataProvider& input, std::vector<Byte>& plain) {
  switch (input.ConsumeIntegralInRange(0, 4)) {
    case 0: {
      const std::vector<Byte> given = input.ConsumeBytes<Byte>(input.ConsumeIntegral<Byte>());
      plain.insert(plain.end(), given.begin(), given.end());
      break;
    }
    case 1: {
      const std::size_t count = choose_length(input);
      plain.insert(plain.end(), count, input.ConsumeIntegral<Byte>());
      break;
    }
    case 2: return append_noise(input, plain);
    case 3: return append_histogram(input, plain);
    default: return append_repeat(input, plain);
  }
}

// Negative `window_bits` mean bare blocks, with no header and no checksum.
void require_inflates_to(Bytes stream, int window_bits, Bytes plain) {
  std::vector<Byte> found(plain.size() + 1);
  z_stream zlib{};
  if (inflateInit2(&zlib, window_bits) != Z_OK) std::abort();
  zlib.next_in = stream.data();
  zlib.avail_in = static_cast<uInt>(stream.size());
  zlib.next_out = found.data();
  zlib.avail_out = static_cast<uInt>(found.size());
  if (inflate(&zlib, Z_FINISH) != Z_STREAM_END || zlib.avail_in != 0) std::abort();
  if (zlib.total_out != plain.size() ||
      !std::equal(plain.data(), plain.data() + plain.size(), found.data())) {
    std::abort();
  }
  inflateEnd(&zlib);
}

// The buffers end where they must, so that a sanitizer sees a step beyond.
void check_chunk(int level, Bytes plain) {
  const std::vector<Byte> in(plain.begin(), plain.end());
  std::vector<Byte> out(slab::compressor_bound({}, in.size()), 0xA5);
  const Bytes stream = slab::deflate_chunk(level, in, out);
  if (stream.data() != out.data()) std::abort();
  require_inflates_to(stream, MAX_WBITS, plain);
}

// A chunk's skewed stretches go to the search for repeats. Here each stretch becomes our own block.
void check_blocks(Bytes plain, const std::vector<std::size_t>& lengths) {
  constexpr std::size_t kMostLiterals = 65535;
  std::vector<Byte> out(plain.size() + 5 * (lengths.size() + plain.size() / kMostLiterals) + 512);
  slab::DeflateBlocks blocks(out);
  Bytes rest = plain;
  for (const std::size_t length : lengths) {
    Bytes stretch = rest.first(length);
    rest = rest.subspan(length);
    if (length >= 1024 && std::memcmp(stretch.data(), &stretch[1], length - 1) == 0) {
      blocks.add_run(stretch[0], length);
      continue;
    }
    while (!stretch.empty()) {
      const Bytes part = stretch.first(std::min(stretch.size(), kMostLiterals));
      blocks.add_literals(part);
      stretch = stretch.subspan(part.size());
    }
  }
  out.resize(blocks.finish());
  out.insert(out.end(), {3, 0});  // An empty last block.
  require_inflates_to(out, -MAX_WBITS, plain);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t nbytes) {
  FuzzedDataProvider input(data, nbytes);
  const bool is_blocks_alone = input.ConsumeIntegralInRange(0, 3) == 0;
  const int level = input.ConsumeIntegralInRange(0, 9);
  std::vector<Byte> plain;
  std::vector<std::size_t> lengths;
  while (input.remaining_bytes() > 0 && plain.size() < kEnoughNbytes &&
         lengths.size() < kMostStretches) {
    const std::size_t before = plain.size();
    append_stretch(input, plain);
    lengths.push_back(plain.size() - before);
  }
  is_blocks_alone ? check_blocks(plain, lengths) : check_chunk(level, plain);
  return 0;
}
