// The GPU's decoder of LZ4 and bitshuffle, run on the host, must keep within its buffers; and what
// it accepts, the host's codecs must decode to the same bytes.
//
// An input is a byte of choices, and then a stored chunk without its first 6 bytes, which are 0.

#include <cstdlib>
#include <vector>

#include "base/error.hpp"
#include "codec/device/lz4_decoder.hpp"
#include "codec/pipeline/pipeline.hpp"

namespace {

using slab::Byte;
using slab::inflation::SerialTeam;

bool decode_as_team(const slab::Filter& filter, slab::Bytes stored, std::vector<Byte>& out) try {
  std::vector<slab::Lz4Job> jobs;
  slab::BitPlanes planes;
  if (filter.id == slab::kBitshuffleId) {
    planes = slab::add_bitshuffle_jobs({stored, stored.data(), out}, filter.parameters[2], jobs);
  } else {
    slab::add_lz4_jobs({stored, stored.data(), out}, jobs);
  }
  const SerialTeam team(SerialTeam::Order::descending);
  for (const slab::Lz4Job& job : jobs) {
    if (!slab::Lz4Decoder(team, job).run()) return false;
  }
  const std::vector<Byte> shuffled = out;
  const std::uint32_t size = planes.element_nbytes;
  for (std::size_t at = 0; size != 0 && at < out.size(); at += size) {
    planes.read(shuffled.data(), {at / size, 0, size}, &out[at]);
  }
  return true;
} catch (const slab::Error&) {
  return false;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t nbytes) {
  if (nbytes < 3) return 0;
  const slab::Filter filter{input[0] % 2 == 0 ? slab::kLz4Id : slab::kBitshuffleId,
                            false,
                            "",
                            {0, 4, input[0] / 2 % 8U + 1, 0, 2}};
  std::vector<Byte> stored(nbytes + 5);
  std::copy(input + 1, input + nbytes, &stored[6]);
  std::vector<Byte> out(input[1] << 8 | input[2]);
  if (out.empty() || !decode_as_team(filter, stored, out) || slab::find_codec(filter) == nullptr) {
    return 0;
  }
  slab::CodecScratch scratch;
  if (!std::ranges::equal(slab::Pipeline({filter}, 0, out.size()).decode(stored, 0, scratch).bytes,
                          out)) {
    std::abort();
  }
  return 0;
}
