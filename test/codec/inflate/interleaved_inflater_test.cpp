// The host's inflater of several streams at once, against zlib.

#include "codec/inflate/interleaved_inflater.hpp"

#include "support/codec/inflate_checks.hpp"
#include "support/codec/zlib_streams.hpp"

namespace test {
namespace {

using slab::InterleavedInflater;

void skip_without_avx2() {
  skip("the interleaved inflater needs x86-64 with AVX2");
}

std::vector<Inflated> inflate_together(InterleavedInflater& inflater,
                                       const std::vector<StoredChunk>& chunks) {
  std::vector<Inflated> results(chunks.size());
  std::vector<slab::InflateTask> tasks(chunks.size());
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    results[i].data.resize(chunks[i].decoded_nbytes);
    tasks[i] = {chunks[i].bytes, results[i].data};
  }
  inflater.run(tasks);
  for (std::size_t i = 0; i < chunks.size(); ++i) {
    results[i].status = tasks[i].is_sound ? slab::InflateStatus::ok : slab::InflateStatus::damaged;
  }
  return results;
}

Inflated inflate_alone(const StoredChunk& chunk) {
  InterleavedInflater inflater;
  return inflate_together(inflater, {chunk})[0];
}

// Noise of a few bits compresses, but has hardly any matches.
ByteVector narrow_noise(Random& random, std::size_t nbytes) {
  ByteVector data = random.bytes(nbytes);
  for (std::uint8_t& byte : data) byte %= 128;
  return data;
}

}  // namespace

TEST_CASE("the interleaved inflater takes every kind of stream") {
  if (!InterleavedInflater::is_available()) return skip_without_avx2();
  check_sound_streams(inflate_alone, 100, 300000);
  check_sizes_at_boundaries(inflate_alone);
  check_longest_tokens(inflate_alone);
  check_unusual_codes(inflate_alone);
}

TEST_CASE("interleaved streams each get zlib's verdict, whatever the others hold") {
  if (!InterleavedInflater::is_available()) return skip_without_avx2();
  InterleavedInflater inflater;
  for_each_seed(500, [&](Random& random) {
    const auto make_data = random.one_in(3) ? narrow_noise : varied_data;
    std::vector<StoredChunk> chunks(random.between(1, InterleavedInflater::kMaxTasks));
    for (StoredChunk& chunk : chunks) {
      const ByteVector data = make_data(random, random.skewed(50000));
      chunk = {compress_somehow(random, data), data.size()};
      if (random.one_in(3)) damage(random, chunk.bytes);
      if (random.one_in(8)) chunk.decoded_nbytes = random.below(data.size() + 200);
    }
    const std::vector<Inflated> found = inflate_together(inflater, chunks);
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const auto expected = inflate_with_zlib(chunks[i].bytes, chunks[i].decoded_nbytes);
      REQUIRE((found[i].status == slab::InflateStatus::ok) == expected.has_value());
      if (expected) require_same(found[i].data, *expected);
    }
  });
}

}  // namespace test
