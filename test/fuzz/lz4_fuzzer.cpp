// The GPU's decoder of LZ4, bitshuffle and Blosc, run on the host, must keep within its buffers;
// and what it accepts, the host's codecs must decode to the same bytes.
//
// An input is a byte of choices, 2 bytes for the decoded size, and the rest of a stored chunk.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "codec/device/lz4_decoder.hpp"
#include "codec/lz4_jobs.hpp"
#include "codec/pipeline/pipeline.hpp"

namespace {

using slab::Byte;
using slab::inflation::SerialTeam;

bool decode_as_team(const slab::Filter& filter, slab::Bytes stored, std::uint32_t element_nbytes,
                    std::vector<Byte>& out) try {
  std::vector<slab::Lz4Job> jobs;
  const auto planes =
      slab::add_lz4_jobs(filter.id, {stored, stored.data(), out}, element_nbytes, jobs);
  const SerialTeam team(SerialTeam::Order::descending);
  for (const slab::Lz4Job& job : jobs) {
    if (!slab::Lz4Decoder(team, job).run()) return false;
  }
  const std::vector<Byte> shuffled = out;
  for (std::size_t at = 0; planes && at < out.size(); at += element_nbytes) {
    planes->read(shuffled.data(), {at / element_nbytes, 0, element_nbytes}, &out[at]);
  }
  return true;
} catch (const slab::Error&) {
  return false;
}

// The sizes in the header are made right, which a fuzzer would seldom manage.
std::vector<Byte> with_header(std::uint16_t filter_id, std::uint32_t element_nbytes,
                              std::uint32_t decoded_nbytes, slab::Bytes rest) {
  std::vector<Byte> stored(8 + rest.size());
  std::ranges::copy(rest, stored.begin() + 8);
  if (filter_id != slab::kBloscId) {
    slab::store(stored.data(), slab::swap_bytes(std::uint64_t{decoded_nbytes}));
  } else if (stored.size() >= 16) {
    std::ranges::copy(std::array<Byte, 4>{2, 1, stored[12], static_cast<Byte>(element_nbytes)},
                      stored.begin());
    slab::store(&stored[4], decoded_nbytes);
    slab::store(&stored[12], static_cast<std::uint32_t>(stored.size()));
  }
  return stored;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t nbytes) {
  if (nbytes < 3) return 0;
  const std::uint32_t size = input[0] / 4 % 8U + 1;
  const std::array<slab::Filter, 3> filters{
      {{slab::kLz4Id, false, "", {}},
       {slab::kBitshuffleId, false, "", {0, 4, size, 0, 2}},
       {slab::kBloscId, false, "", {2, 2, size, 0, 5, 1, 1}}}};
  const slab::Filter& filter = filters[input[0] % 4 % 3];
  const std::uint32_t decoded_nbytes = (input[1] << 8 | input[2]) / size * size;
  const std::vector<Byte> stored =
      with_header(filter.id, size, decoded_nbytes, {input + 3, nbytes - 3});
  std::vector<Byte> out(decoded_nbytes);
  if (out.empty() || !decode_as_team(filter, stored, size, out) ||
      slab::find_codec(filter) == nullptr) {
    return 0;
  }
  slab::CodecScratch scratch;
  if (!std::ranges::equal(slab::Pipeline({filter}, 0, out.size()).decode(stored, 0, scratch).bytes,
                          out)) {
    std::abort();
  }
  return 0;
}
