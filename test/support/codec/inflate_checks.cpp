#include "support/codec/inflate_checks.hpp"

#include <algorithm>
#include <iterator>

#include "support/codec/deflate_writer.hpp"
#include "support/codec/zlib_streams.hpp"

namespace test {
namespace {

using slab::InflateStatus;

void require_inflates(const Inflate& inflate, const StoredChunk& chunk, const ByteVector& data) {
  const Inflated found = inflate(chunk);
  REQUIRE(found.status == InflateStatus::ok);
  require_same(found.data, data);
}

// Returns whether zlib accepts the stream.
bool require_verdict_of_zlib(const Inflate& inflate, const StoredChunk& chunk) {
  const auto expected = inflate_with_zlib(chunk.bytes, chunk.decoded_nbytes);
  if (expected) {
    require_inflates(inflate, chunk, *expected);
  } else {
    REQUIRE(inflate(chunk).status != InflateStatus::ok);
  }
  return expected.has_value();
}

// The bytes that libhdf5's filter stores for these.
ByteVector with_fletcher32(const ByteVector& bytes) {
  const Sample sample([&](hid_t file) {
    const Id x = peer::create_dataset(file, "x",
                                      {.type = H5T_NATIVE_UINT8,
                                       .shape = {bytes.size()},
                                       .chunks = {bytes.size()},
                                       .tweak = [](hid_t plist) { ok(H5Pset_fletcher32(plist)); }});
    peer::write_box(x, {0}, {bytes.size()}, bytes.data());
  });
  const hsize_t origin = 0;
  unsigned mask = 0;
  haddr_t address = 0;
  hsize_t nbytes = 0;
  ok(H5Dget_chunk_info_by_coord(sample.open_with_peer(), &origin, &mask, &address, &nbytes));
  const ByteVector file = load_file(sample.path());
  return {file.data() + address, file.data() + address + nbytes};
}

}  // namespace

void check_sound_streams(const Inflate& inflate, int count, std::size_t max_nbytes) {
  for_each_seed(count, [&](Random& random) {
    const ByteVector data = varied_data(random, random.skewed(max_nbytes));
    ByteVector stream = compress_somehow(random, data);
    if (random.one_in(4)) std::ranges::copy(random.bytes(9), std::back_inserter(stream));
    require_inflates(inflate, {stream, data.size(), false, random.below(4)}, data);
  });
}

void check_sizes_at_boundaries(const Inflate& inflate) {
  Random random(0);
  for (const std::size_t boundary : {1, 8, 32, 1024, 4096, 8192, 65536}) {
    for (std::size_t nbytes = boundary - 1; nbytes <= boundary + 1; ++nbytes) {
      for (const ByteVector& data : {ByteVector(nbytes, 0xff), varied_data(random, nbytes)}) {
        for (const int level : {0, 6}) {
          CAPTURE(nbytes, level);
          require_inflates(inflate, {compress_with_zlib(data, level), nbytes}, data);
        }
      }
    }
  }
}

void check_longest_tokens(const Inflate& inflate) {
  for_each_seed(6, [&](Random& random) {
    const ByteVector literal_lengths = lopsided_code(random, 286);
    DeflateWriter writer(literal_lengths, lopsided_code(random, 30));
    while (writer.data().size() < 200000) {
      const std::size_t reach = std::min<std::size_t>(writer.data().size(), 32768);
      if (reach == 0 || random.one_in(2)) {
        writer.literal(static_cast<std::uint8_t>(random.bits()));
      } else {
        const std::size_t distance = random.one_in(4) ? reach : random.skewed(reach);
        writer.match(static_cast<std::uint32_t>(2 + random.skewed(256)),
                     static_cast<std::uint32_t>(distance));
      }
    }
    REQUIRE(require_verdict_of_zlib(inflate, {writer.finish(), writer.data().size()}));
  });
}

void check_unusual_codes(const Inflate& inflate) {
  // The lengths are those of the literal 0, the end of the block and a match of 3 bytes.
  const auto accepts = [&](const ByteVector& lengths, const ByteVector& distance_lengths,
                           std::uint32_t distance) {
    ByteVector literal_lengths(258);
    literal_lengths[0] = lengths[0];
    literal_lengths[256] = lengths[1];
    literal_lengths[257] = lengths[2];
    DeflateWriter writer(literal_lengths, distance_lengths);
    if (lengths[0] != 0) writer.literal(0);
    if (distance != 0) writer.match(3, distance);
    return require_verdict_of_zlib(inflate, {writer.finish(), writer.data().size()});
  };
  CHECK(accepts({0, 1, 0}, {0}, 0));  // Nothing but the end.
  CHECK(accepts({1, 1, 0}, {0}, 0));  // No distances.
  CHECK(accepts({1, 2, 2}, {1}, 1));  // One distance.

  CHECK_FALSE(accepts({1, 2, 2}, {0}, 1));     // A match, but no distances.
  CHECK_FALSE(accepts({1, 2, 2}, {2}, 1));     // A gap among the distances.
  CHECK_FALSE(accepts({2, 2, 2}, {1}, 1));     // A gap among the literals.
  CHECK_FALSE(accepts({1, 1, 1}, {1}, 0));     // Too many codewords.
  CHECK_FALSE(accepts({1, 0, 1}, {1}, 0));     // No end.
  CHECK_FALSE(accepts({1, 2, 2}, {1, 1}, 2));  // A match from before the start.
}

void check_statuses(const Inflate& inflate) {
  Random random(0);
  const ByteVector data = varied_data(random, 10000);
  for (const int level : {0, 6}) {
    CAPTURE(level);
    const ByteVector stream = compress_with_zlib(data, level);
    const auto status_with_flip = [&](std::size_t at) {
      ByteVector changed = stream;
      changed[at] ^= 1;
      return inflate({changed, data.size()}).status;
    };
    CHECK(status_with_flip(0) == InflateStatus::damaged);
    CHECK(status_with_flip(stream.size() - 1) == InflateStatus::wrong_adler32);
    CHECK(status_with_flip(stream.size() - 3) == InflateStatus::wrong_adler32);
    for (const std::size_t nbytes : {std::size_t{0}, data.size() - 1, data.size() + 1}) {
      CHECK(inflate({stream, nbytes}).status == InflateStatus::wrong_size);
    }
    for (const std::size_t kept : {std::size_t{0}, stream.size() / 2, stream.size() - 1}) {
      const ByteVector cut(stream.data(), stream.data() + kept);
      CHECK(inflate({cut, data.size()}).status == InflateStatus::damaged);
    }
  }
}

void check_fletcher32(const Inflate& inflate) {
  for_each_seed(20, [&](Random& random) {
    const ByteVector data = varied_data(random, random.skewed(300000));
    StoredChunk chunk{with_fletcher32(compress_somehow(random, data)), data.size(), true,
                      random.below(4)};
    require_inflates(inflate, chunk, data);

    std::uint8_t* const checksum = &chunk.bytes[chunk.bytes.size() - 4];
    std::swap(checksum[0], checksum[1]);  // As before libhdf5 1.6.3.
    std::swap(checksum[2], checksum[3]);
    require_inflates(inflate, chunk, data);

    chunk.bytes[random.below(chunk.bytes.size())] ^= 0x10;
    REQUIRE(inflate(chunk).status == InflateStatus::wrong_fletcher32);
  });

  // Both sums are multiples of the modulus. The checksum holds, so the stream takes the blame.
  for (const ByteVector& bytes : {ByteVector(300000, 0), ByteVector(300000, 0xff)}) {
    CHECK(inflate({with_fletcher32(bytes), 1, true}).status == InflateStatus::damaged);
  }
  CHECK(inflate({{0, 0, 0}, 1, true}).status == InflateStatus::wrong_fletcher32);
}

void check_damaged_streams(const Inflate& inflate, int count) {
  for_each_seed(count, [&](Random& random) {
    const ByteVector data = varied_data(random, random.skewed(50000));
    ByteVector stream = compress_somehow(random, data);
    damage(random, stream);
    require_verdict_of_zlib(inflate, {stream, data.size(), false, random.below(4)});
  });
}

}  // namespace test
