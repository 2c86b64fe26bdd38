#include "support/codec/lz4_chunks.hpp"

#ifdef H5SLAB_WITH_LZ4
#include <lz4.h>
#include <lz4hc.h>
#endif

#ifdef H5SLAB_WITH_BLOSC
#include <blosc.h>
#endif

#include <algorithm>

#include "base/error.hpp"
#include "codec/device/lz4_decoder.hpp"

namespace test {
namespace {

using slab::inflation::SerialTeam;

void append_big_endian(ByteVector& bytes, std::uint64_t number, int nbytes) {
  while (nbytes-- > 0) bytes.push_back(static_cast<std::uint8_t>(number >> 8 * nbytes));
}

ByteVector compress_block([[maybe_unused]] slab::Bytes block, [[maybe_unused]] int level) {
  ByteVector out;
#ifdef H5SLAB_WITH_LZ4
  const auto nbytes = static_cast<int>(block.size());
  const int room = LZ4_compressBound(nbytes);
  out.resize(room);
  char* const to = reinterpret_cast<char*>(out.data());
  const char* const from = slab::as_text(block).data();
  out.resize(level > 0 ? LZ4_compress_HC(from, to, nbytes, room, level)
                       : LZ4_compress_fast(from, to, nbytes, room, 1 - level));
#endif
  return out;
}

ByteVector transpose_bits(slab::Bytes block, std::size_t element_nbytes) {
  const std::size_t count = block.size() / element_nbytes;
  ByteVector out(block.size());
  for (std::size_t element = 0; element < count; ++element) {
    for (std::size_t bit = 0; bit < 8 * element_nbytes; ++bit) {
      const unsigned value = block[element * element_nbytes + bit / 8] >> bit % 8 & 1U;
      out[(bit * count + element) / 8] |= static_cast<std::uint8_t>(value << element % 8);
    }
  }
  return out;
}

ByteVector compress_with_blosc([[maybe_unused]] Random& random, const ByteVector& data,
                               [[maybe_unused]] std::size_t element_nbytes) {
  ByteVector out(data.size() + 16);
#ifdef H5SLAB_WITH_BLOSC
  blosc_set_splitmode(random.one_in(3) ? BLOSC_NEVER_SPLIT : BLOSC_FORWARD_COMPAT_SPLIT);
  const auto level = static_cast<int>(random.between(1, 9));
  const auto shuffle = static_cast<int>(random.below(3));
  const char* const compressor = random.one_in(4) ? "lz4hc" : "lz4";
  const std::size_t block_nbytes = random.one_in(3) ? 0 : 8 * element_nbytes * random.skewed(500);
  out.resize(blosc_compress_ctx(level, shuffle, element_nbytes, data.size(), data.data(),
                                out.data(), out.size(), compressor, block_nbytes, 1));
  blosc_set_splitmode(BLOSC_FORWARD_COMPAT_SPLIT);
#endif
  return out;
}

std::optional<ByteVector> decode_in_order(const Lz4Filter& filter, const ByteVector& stored,
                                          std::size_t nbytes, SerialTeam::Order order) try {
  ByteVector out(nbytes, static_cast<std::uint8_t>(order));
  const slab::ChunkInTransit chunk{stored, stored.data(), out};
  std::vector<slab::Lz4Job> jobs;
  const auto planes = slab::add_lz4_jobs(filter.id, chunk, filter.element_nbytes, jobs);
  REQUIRE(jobs.size() <= slab::most_lz4_jobs(nbytes));
  const SerialTeam team(order);
  for (const slab::Lz4Job& job : jobs) {
    if (!slab::Lz4Decoder(team, job).run()) return std::nullopt;
  }
  if (!planes) return out;

  const slab::BitLayout layout{.planes = *planes};
  ByteVector elements(nbytes);
  const auto size = static_cast<std::uint32_t>(filter.element_nbytes);
  for (std::uint64_t i = 0; i < nbytes / size; ++i) {
    const auto cut = static_cast<std::uint32_t>(i % size);
    layout.read(out.data(), {i, 0, cut}, &elements[i * size]);
    layout.read(out.data(), {i, cut, size - cut}, &elements[i * size + cut]);
  }
  return elements;
} catch (const slab::Error& error) {
  REQUIRE((error.cause() == slab::Cause::corrupt ||
           (error.cause() == slab::Cause::unsupported && filter.id == slab::kBloscId)));
  return std::nullopt;
}

}  // namespace

Lz4Filter Lz4Filter::any(Random& random, std::size_t element_nbytes) {
  const Lz4Filter filter{random.one_of({slab::kLz4Id, slab::kBitshuffleId, slab::kBloscId}),
                         element_nbytes};
  const bool is_built = slab::find_codec(filter.as_stored()) != nullptr;
  return is_built ? filter : Lz4Filter{slab::kLz4Id, element_nbytes};
}

slab::Filter Lz4Filter::as_stored() const {
  const auto size = static_cast<std::uint32_t>(element_nbytes);
  slab::FilterParameters parameters;
  if (id == slab::kBitshuffleId) parameters = {0, 4, size, 0, 2};
  if (id == slab::kBloscId) parameters = {2, 2, size, 0, 5, 1, 1};
  return {id, false, "", parameters};
}

void Lz4Filter::add_to(hid_t creation) const {
  slab::FilterParameters parameters = as_stored().parameters;
  const bool plugin_adds_three = id == slab::kBitshuffleId && H5Zfilter_avail(id) > 0;
  if (plugin_adds_three) parameters.erase(parameters.begin(), parameters.begin() + 3);
  ok(H5Pset_filter(creation, id, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data()));
}

ByteVector Lz4Filter::encode(Random& random, const ByteVector& data) const {
  if (id == slab::kBloscId) return compress_with_blosc(random, data, element_nbytes);
  const bool is_bitshuffle = id == slab::kBitshuffleId;
  const std::size_t unit = is_bitshuffle ? 8 * element_nbytes : 1;
  const std::size_t least = data.size() / unit / 200 + 1;
  const std::size_t block_nbytes =
      unit * (random.one_in(3) ? (1 << 30) / unit : least + random.skewed(data.size() / unit + 1));
  const int level = random.one_of({-8, 0, 0, 3});
  const slab::Bytes framed = slab::Bytes(data).first(data.size() / unit * unit);
  ByteVector stored;
  append_big_endian(stored, data.size(), 8);
  append_big_endian(stored, block_nbytes, 4);
  for (std::size_t at = 0; at < framed.size(); at += block_nbytes) {
    const slab::Bytes block = framed.subspan(at, std::min(block_nbytes, framed.size() - at));
    ByteVector encoded = is_bitshuffle
                             ? compress_block(transpose_bits(block, element_nbytes), level)
                             : compress_block(block, level);
    if (!is_bitshuffle && encoded.size() >= block.size()) {
      encoded.assign(block.begin(), block.end());
    }
    append_big_endian(stored, encoded.size(), 4);
    stored.insert(stored.end(), encoded.begin(), encoded.end());
  }
  stored.insert(stored.end(), data.begin() + std::ssize(framed), data.end());
  return stored;
}

std::optional<ByteVector> Lz4Filter::decode_as_team(const ByteVector& stored,
                                                    std::size_t nbytes) const {
  auto first = decode_in_order(*this, stored, nbytes, SerialTeam::Order::ascending);
  const bool agree = first == decode_in_order(*this, stored, nbytes, SerialTeam::Order::descending);
  REQUIRE(agree);
  return first;
}

bool has_lz4() {
  const bool has = slab::find_codec({slab::kLz4Id, false, "", {}}) != nullptr;
  if (!has) skip("built without LZ4");
  return has;
}

}  // namespace test
