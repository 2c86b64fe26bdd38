#include "codec/deflate_encoder.hpp"

#include <zlib.h>

#include <bit>

#include "codec/codec.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

// A run, a pattern that repeats, or noise: even, or so skewed that its code must be limited.
void append_stretch(Random& random, ByteVector& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + (random.one_in(3) ? 16384 * random.between(1, 3) + random.below(3) - 1
                                         : random.below(90000)),
               static_cast<std::uint8_t>(random.bits()));
  const std::uint64_t kind = random.below(6);
  const std::uint64_t spread = random.one_in(3) ? 256 : random.between(2, 256);
  const std::size_t period = random.skewed(40000);
  for (std::size_t i = start; i < bytes.size() && kind > 0; ++i) {
    const std::uint64_t noise =
        kind == 1 ? 16 * std::countr_zero(random.bits()) + random.below(16) : random.below(spread);
    bytes[i] =
        kind == 2 && i >= start + period ? bytes[i - period] : static_cast<std::uint8_t>(noise);
  }
}

}  // namespace

TEST_CASE("zlib inflates what we deflate") {
  for_each_seed(100, [](Random& random) {
    ByteVector plain;
    for (std::uint64_t left = random.between(1, 4); left > 0; --left) append_stretch(random, plain);
    const int level = static_cast<int>(random.below(8));
    ByteVector room(slab::compressor_bound({}, plain.size()));
    const slab::Bytes stream = slab::deflate_chunk(level, plain, room);

    ByteVector found(plain.size() + 1);
    uLongf nbytes = found.size();
    uLong consumed = stream.size();
    REQUIRE(uncompress2(found.data(), &nbytes, stream.data(), &consumed) == Z_OK);
    CHECK(consumed == stream.size());
    found.resize(nbytes);
    require_same(found, plain);
  });
}

TEST_CASE("noise that comes again is stored only once, whatever lies before and between") {
  for_each_seed(40, [](Random& random) {
    const ByteVector noise = random.bytes(random.between(16384, 28000));
    const ByteVector between(random.one_in(2) ? 0 : random.below(4000), 7);
    ByteVector plain(random.one_in(2) ? 0 : random.between(16384, 60000), 0);
    for (int copy = 0; copy < 4; ++copy) {
      plain.insert(plain.end(), noise.begin(), noise.end());
      plain.insert(plain.end(), between.begin(), between.end());
    }
    ByteVector room(slab::compressor_bound({}, plain.size()));
    uLongf by_zlib = room.size();
    REQUIRE(compress2(room.data(), &by_zlib, plain.data(), plain.size(), 4) == Z_OK);
    CHECK(slab::deflate_chunk(4, plain, room).size() < by_zlib + by_zlib / 4);
  });
}

}  // namespace test
