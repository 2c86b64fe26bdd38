#include "support/codec/zlib_streams.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#endif

namespace test {
namespace {

void append_stretch(Random& random, std::size_t nbytes, ByteVector& data) {
  const std::uint64_t kind = random.below(6);
  const std::uint64_t spread = random.skewed(256);
  const std::size_t period = std::min<std::size_t>(data.size(), random.skewed(40000));
  const std::uint64_t width = random.between(1, 8);
  const auto byte_at = [&](std::size_t k) -> std::uint64_t {
    switch (kind) {
      case 0: return random.bits();
      case 1: return random.below(spread);  // Codewords of nearly one length.
      case 2: return std::countr_zero(random.bits()) * 8 + random.below(8);  // Of all lengths.
      case 3: return spread;
      case 4: return period == 0 || random.one_in(spread * 8) ? k : data[data.size() - period];
      default: return k / width * spread >> k % width * 8;
    }
  };
  for (std::size_t k = 0; k < nbytes; ++k) data.push_back(static_cast<std::uint8_t>(byte_at(k)));
}

class ZlibCompressor {
 public:
  ZlibCompressor(const ByteVector& data, int level, int window_bits, int memory_level, int strategy)
      : data_(data), stream_(data.size() + data.size() / 4 + 1000) {
    REQUIRE(deflateInit2(&zlib_, level, Z_DEFLATED, window_bits, memory_level, strategy) == Z_OK);
    zlib_.next_in = const_cast<Bytef*>(data.data());
    zlib_.next_out = stream_.data();
    zlib_.avail_out = static_cast<uInt>(stream_.size());
  }
  ZlibCompressor(const ZlibCompressor&) = delete;
  ZlibCompressor& operator=(const ZlibCompressor&) = delete;
  ~ZlibCompressor() { deflateEnd(&zlib_); }

  [[nodiscard]] std::size_t left() const { return data_.size() - zlib_.total_in; }

  int take(std::size_t nbytes, int flush) {
    zlib_.avail_in = static_cast<uInt>(nbytes);
    return deflate(&zlib_, flush);
  }

  void set_level(int level) { REQUIRE(deflateParams(&zlib_, level, Z_DEFAULT_STRATEGY) == Z_OK); }

  ByteVector finish() {
    REQUIRE(take(left(), Z_FINISH) == Z_STREAM_END);
    stream_.resize(zlib_.total_out);
    return std::move(stream_);
  }

 private:
  const ByteVector& data_;
  ByteVector stream_;
  z_stream zlib_{};
};

ByteVector compress_in_pieces(Random& random, const ByteVector& data) {
  const auto pick = [&](int least, int most) {
    return static_cast<int>(random.between(least, most));
  };
  const int level = pick(0, 9);
  const int window_bits = random.one_in(4) ? pick(9, 15) : 15;
  const int memory_level = random.one_in(4) ? pick(1, 9) : 8;
  const int strategy = random.one_in(2) ? pick(Z_FILTERED, Z_FIXED) : Z_DEFAULT_STRATEGY;
  ZlibCompressor zlib(data, level, window_bits, memory_level, strategy);
  for (int flushes = random.one_in(3) ? pick(1, 8) : 0; flushes > 0; --flushes) {
    const std::size_t nbytes = random.below(zlib.left() + 1);
    zlib.take(nbytes, random.one_of({Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK}));
  }
  return zlib.finish();
}

}  // namespace

ByteVector varied_data(Random& random, std::size_t nbytes) {
  ByteVector data;
  while (data.size() < nbytes) append_stretch(random, random.skewed(nbytes - data.size()), data);
  return data;
}

ByteVector compress_with_zlib(const ByteVector& data, int level) {
  return ZlibCompressor(data, level, 15, 8, Z_DEFAULT_STRATEGY).finish();
}

ByteVector compress_only_tail(const ByteVector& data, std::size_t tail_nbytes) {
  ZlibCompressor zlib(data, 0, 15, 8, Z_DEFAULT_STRATEGY);
  zlib.take(data.size() - tail_nbytes, Z_BLOCK);
  zlib.set_level(6);
  return zlib.finish();
}

ByteVector compress_somehow(Random& random, const ByteVector& data) {
#ifdef H5SLAB_WITH_LIBDEFLATE
  if (!data.empty() && random.one_in(2)) {
    auto* const compressor = libdeflate_alloc_compressor(static_cast<int>(random.between(0, 12)));
    ByteVector stream(libdeflate_zlib_compress_bound(compressor, data.size()));
    stream.resize(libdeflate_zlib_compress(compressor, data.data(), data.size(), stream.data(),
                                           stream.size()));
    libdeflate_free_compressor(compressor);
    return stream;
  }
#endif
  return compress_in_pieces(random, data);
}

void damage(Random& random, ByteVector& stream) {
  const std::size_t first = random.skewed(stream.size()) - 1;  // Headers get their share.
  const std::size_t count = random.skewed(stream.size() - first);
  const auto begin = stream.begin() + static_cast<std::ptrdiff_t>(first);
  switch (random.below(6)) {
    case 0: std::ranges::copy(random.bytes(count), begin); break;
    case 1: std::fill_n(begin, count, random.one_of<std::uint8_t>({0, 0xff})); break;
    case 2: stream.erase(begin, begin + static_cast<std::ptrdiff_t>(count)); break;
    case 3: stream.resize(stream.size() - count); break;
    default: *begin ^= static_cast<std::uint8_t>(1U << random.below(8));
  }
}

std::optional<ByteVector> inflate_with_zlib(const ByteVector& stream, std::size_t nbytes) {
  ByteVector data(nbytes + 1);
  uLongf found = data.size();
  if (uncompress(data.data(), &found, stream.data(), stream.size()) != Z_OK) return std::nullopt;
  data.pop_back();
  return found == nbytes ? std::optional(data) : std::nullopt;
}

}  // namespace test
