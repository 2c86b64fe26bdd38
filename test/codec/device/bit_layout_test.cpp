// The GPU's reading of packed bits, run on the host.

#include <cmath>

#include "codec/codec.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

slab::PackedField random_field(Random& random, std::uint64_t offset, bool is_scaled) {
  const auto nbytes = random.one_of<std::uint8_t>({1, 2, 4, 8});
  const std::uint64_t bits = random.between(0, 8 * nbytes - (is_scaled ? 1 : 0));
  const std::uint64_t shift = is_scaled || bits == 0 ? 0 : random.between(0, 8 * nbytes - bits);
  return {static_cast<std::uint32_t>(offset), nbytes, static_cast<std::uint8_t>(bits),
          static_cast<std::uint8_t>(shift), random.one_in(2)};
}

slab::Scaling random_scaling(Random& random, std::size_t nbytes) {
  slab::Scaling scaling{random.bits(), {}, {}};
  if (random.one_in(2)) scaling.fill = random.bits();
  if (nbytes >= 4 && random.one_in(2)) {
    const double least = static_cast<double>(random.below(20000)) / 7 - 1000;
    scaling.minimum = nbytes == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(least))
                                  : std::bit_cast<std::uint64_t>(least);
    scaling.divisor = std::pow(10.0, static_cast<double>(random.below(9)) - 2);
  }
  return scaling;
}

}  // namespace

TEST_CASE("any part of a packed element reads alone as it does when the chunk is unpacked") {
  for_each_seed(500, [](Random& random) {
    const bool is_scaled = random.one_in(2);
    std::vector<slab::PackedField> fields;
    std::uint64_t size = 0;
    std::uint64_t bits = 0;
    for (std::uint64_t left = is_scaled ? 1 : random.skewed(32); left > 0; --left) {
      fields.push_back(random_field(random, size + (is_scaled ? 0 : random.below(3)), is_scaled));
      size = fields.back().offset + fields.back().nbytes;
      bits += fields.back().bits;
    }
    const std::uint64_t count = random.skewed(60);
    const ByteVector packed = random.bytes((count * bits + 7) / 8);
    const slab::Unpacker unpacker(
        packed, static_cast<slab::Index>(count), static_cast<slab::Index>(size), fields,
        is_scaled ? std::optional(random_scaling(random, size)) : std::nullopt);
    ByteVector expected(count * size);
    std::ignore = unpack_all(unpacker, expected);

    const slab::BitLayout layout = unpacker.layout().value();
    ByteVector found(expected.size(), 0xa5);
    for (std::uint64_t i = 0; i < count; ++i) {
      for (std::uint32_t at = 0; at < size;) {
        const auto nbytes = static_cast<std::uint32_t>(random.skewed(size - at));
        layout.read(unpacker.bits().data(), {i, at, nbytes}, &found[i * size + at]);
        at += nbytes;
      }
    }
    require_same(found, expected);
  });
}

TEST_CASE("packed bits that the GPU could get wrong have no layout") {
  const ByteVector packed(64);
  const slab::PackedField field{0, 4, 8, 0, false};
  const auto scaled = [&](float least, double divisor) {
    const slab::Scaling scaling{std::bit_cast<std::uint32_t>(least), {}, divisor};
    return slab::Unpacker(packed, 1, 4, {field}, scaling).layout().has_value();
  };
  CHECK(scaled(1, 10));
  CHECK_FALSE(scaled(NAN, 10));
  CHECK_FALSE(scaled(1, 0));
  CHECK_FALSE(slab::Unpacker(packed, 1, 400, std::vector(33, field)).layout().has_value());
  CHECK_FALSE(slab::Unpacker(packed, 1, 4, std::vector(5, field)).layout().has_value());
}

}  // namespace test
