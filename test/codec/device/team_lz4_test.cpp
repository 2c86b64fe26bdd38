// The GPU's decoder of LZ4, bitshuffle and Blosc, run on the host.

#include "base/error.hpp"
#include "codec/pipeline/pipeline.hpp"
#include "support/codec/lz4_chunks.hpp"
#include "support/codec/zlib_streams.hpp"

namespace test {
namespace {

Lz4Filter random_lz4_filter(Random& random) {
  return Lz4Filter::any(random, random.one_of<std::size_t>({1, 2, 3, 4, 8, 20}));
}

std::optional<ByteVector> decode_with_liblz4(const Lz4Filter& how, const ByteVector& stored,
                                             std::size_t nbytes) try {
  slab::CodecScratch scratch;
  const slab::Bytes bytes =
      slab::Pipeline({how.as_stored()}, 0, nbytes).decode(stored, 0, scratch).bytes;
  return ByteVector(bytes.begin(), bytes.end());
} catch (const slab::Error&) {
  return std::nullopt;
}

// Blosc has only copied the chunk, or has shuffled the bits of its last block alone.
bool is_left_to_host(const ByteVector& blosc, std::size_t count) {
  if ((blosc[2] & 2) != 0) return true;
  const std::size_t per_block = slab::load<std::uint32_t>(&blosc[8]) / blosc[3];
  const std::size_t rest = count % per_block;
  return (blosc[2] & 4) != 0 && per_block % 8 != 0 && rest != 0 && rest % 8 == 0;
}

}  // namespace

TEST_CASE("the team decodes what liblz4 encodes, in blocks of any size") {
  if (!has_lz4()) return;
  for_each_seed(300, [](Random& random) {
    const Lz4Filter filter = random_lz4_filter(random);
    const std::size_t count =
        random.one_in(8) ? 150000 / filter.element_nbytes : random.skewed(3000);
    const ByteVector data = varied_data(random, count * filter.element_nbytes);
    const ByteVector stored = filter.encode(random, data);
    require_same(decode_with_liblz4(filter, stored, data.size()).value(), data);
    if (filter.id == slab::kBloscId && is_left_to_host(stored, count)) return;
    require_same(filter.decode_as_team(stored, data.size()).value(), data);
    CHECK_FALSE(filter.decode_as_team(stored, data.size() + filter.element_nbytes).has_value());
  });
}

TEST_CASE("what the team accepts of damaged LZ4 blocks, liblz4 decodes the same") {
  if (!has_lz4()) return;
  int accepted = 0;
  int refused = 0;
  for_each_seed(1000, [&](Random& random) {
    const Lz4Filter filter = random_lz4_filter(random);
    const ByteVector data = varied_data(random, random.skewed(300) * filter.element_nbytes);
    ByteVector stored = filter.encode(random, data);
    damage(random, stored);
    stored.shrink_to_fit();
    const auto found = filter.decode_as_team(stored, data.size());
    ++(found ? accepted : refused);
    if (found) require_same(*found, decode_with_liblz4(filter, stored, data.size()).value());
  });
  CHECK(accepted > 0);  // The format has no checksum.
  CHECK(refused > 0);
}

}  // namespace test
