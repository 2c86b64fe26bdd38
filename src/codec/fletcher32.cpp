// Filter 3 stores the data, and then a Fletcher checksum of its big-endian 16-bit words. The format
// specification only names it, so we follow libhdf5's H5Zfletcher32.c and H5checksum.c.

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "codec/known_filters.hpp"

namespace slab {
namespace {

constexpr std::size_t kChecksumNbytes = 4;

// Reduces as libhdf5 does, by folding the carry back in. That is a modulo 65535, except that a
// positive multiple of 65535 gives 65535.
std::uint64_t fold(std::uint64_t sum) {
  return sum == 0 ? 0 : (sum - 1) % 65535 + 1;
}

std::uint32_t fletcher32(Bytes data) {
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;

  // The sums are kept for each byte position of a row, which the compiler turns into vector code.
  // They are then weighted by how long each position has been in the running sum.
  constexpr std::size_t kRow = 32;
  constexpr std::size_t kMaxRows = 4096;  // So that 32 bits hold a sum of sums.
  while (data.size() >= kRow) {
    const std::size_t rows = std::min(data.size() / kRow, kMaxRows);
    std::array<std::uint32_t, kRow> sums{};
    std::array<std::uint32_t, kRow> earlier_sums{};
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < kRow; ++i) {
        earlier_sums[i] += sums[i];
        sums[i] += data[row * kRow + i];
      }
    }
    sum_of_sums += sum * rows * (kRow / 2);
    for (std::size_t i = 0; i < kRow; ++i) {
      const std::uint64_t weight = i % 2 == 0 ? 256 : 1;
      sum += weight * sums[i];
      sum_of_sums += weight * (kRow / 2 * earlier_sums[i] + (kRow / 2 - i / 2) * sums[i]);
    }
    sum = fold(sum);
    sum_of_sums = fold(sum_of_sums);
    data = data.subspan(rows * kRow);
  }

  for (std::size_t i = 0; i < data.size(); i += 2) {
    sum += 256U * data[i] + (i + 1 < data.size() ? data[i + 1] : 0U);
    sum_of_sums += sum;
  }
  return static_cast<std::uint32_t>(fold(sum_of_sums) << 16 | fold(sum));
}

Bytes encode_fletcher32(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  store(std::ranges::copy(in, out.data()).out, fletcher32(in));
  return out.first(in.size() + kChecksumNbytes);
}

Bytes decode_fletcher32(const Filter& /*filter*/, Bytes in, MutableBytes /*out*/) {
  if (in.size() < kChecksumNbytes) {
    fail(Cause::corrupt, "expected a checksum of {} bytes, found {}", kChecksumNbytes, in.size());
  }
  const Bytes data = in.first(in.size() - kChecksumNbytes);
  const auto stored = load<std::uint32_t>(data.data() + data.size());
  const std::uint32_t computed = fletcher32(data);
  // Before version 1.6.3, libhdf5 swapped the bytes within each half on little-endian machines.
  const std::uint32_t old_style = std::rotl(swap_bytes(computed), 16);
  if (stored != computed && stored != old_style) {
    fail(Cause::corrupt, "expected the checksum {:#010x}, found {:#010x}", stored, computed);
  }
  return data;
}

}  // namespace

constinit const Codec kFletcher32{
    .encoded_bound = [](const Filter&, std::uint64_t nbytes) { return nbytes + kChecksumNbytes; },
    .decode = decode_fletcher32,
    .decodes_in_place = true,
    .max_expansion = 1,
    .encode = encode_fletcher32};

}  // namespace slab
