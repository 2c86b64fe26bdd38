// The GPU's inflater, run on the host, must give zlib's verdict and zlib's bytes.
//
// An input is a byte of choices, and then a zlib stream.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "codec/device/inflate/inflater.hpp"

namespace {

using slab::Byte;
using slab::InflateStatus;
using slab::inflation::SerialTeam;

constexpr std::size_t kMaxDecodedNbytes = 1 << 17;

struct Choices {
  std::size_t misalignment;
  SerialTeam::Order order;
  bool repairs_adler32;  // Or hardly a mutation would get as far as having its bytes compared.
  bool has_fletcher32;
  std::size_t missing_nbytes;  // From the output buffer.
};

Choices choices_of(Byte bits) {
  return {bits % 4U, (bits & 4) != 0 ? SerialTeam::Order::descending : SerialTeam::Order::ascending,
          (bits & 8) == 0, bits >> 4 == 15, bits >> 4 == 14 ? 1U : 0U};
}

struct Verdict {
  bool is_sound;
  std::vector<Byte> data;  // As far as zlib got.
};

Verdict ask_zlib(slab::MutableBytes stream, bool repairs_adler32) {
  static std::vector<Byte> data(kMaxDecodedNbytes);
  z_stream zlib{};
  if (inflateInit(&zlib) != Z_OK) std::abort();
  inflateValidate(&zlib, repairs_adler32 ? 0 : 1);
  zlib.next_in = stream.data();
  zlib.avail_in = static_cast<uInt>(stream.size());
  zlib.next_out = data.data();
  zlib.avail_out = kMaxDecodedNbytes;
  const bool is_sound = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
  if (is_sound && repairs_adler32) {
    const auto adler = static_cast<std::uint32_t>(adler32_z(1, data.data(), zlib.total_out));
    slab::store(&stream[zlib.total_in - 4], slab::swap_bytes(adler));
  }
  Verdict verdict{is_sound, {data.data(), zlib.next_out}};
  inflateEnd(&zlib);
  return verdict;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t nbytes) {
  if (nbytes == 0) return 0;
  const Choices choices = choices_of(input[0]);
  std::vector<Byte> in(choices.misalignment + nbytes - 1);
  const slab::MutableBytes stream = std::span(in).subspan(choices.misalignment);
  std::copy(input + 1, input + nbytes, stream.begin());
  const Verdict expected = ask_zlib(stream, choices.repairs_adler32);

  std::vector<Byte> out(expected.data.size() -
                        std::min(choices.missing_nbytes, expected.data.size()));
  const auto workspace = std::make_unique<slab::inflation::Workspace>();
  std::memset(workspace.get(), input[0], sizeof *workspace);
  const slab::InflateJob job{stream.data(), out.data(), static_cast<std::uint32_t>(stream.size()),
                             static_cast<std::uint32_t>(out.size()), choices.has_fletcher32};
  const SerialTeam team(choices.order);
  const bool is_ok = slab::inflation::Inflater(team, *workspace, job).run() == InflateStatus::ok;

  if (is_ok && (!expected.is_sound || out != expected.data)) std::abort();
  const bool is_fair_job = !choices.has_fletcher32 && out.size() == expected.data.size();
  if (!is_ok && expected.is_sound && is_fair_job) std::abort();
  return 0;
}
