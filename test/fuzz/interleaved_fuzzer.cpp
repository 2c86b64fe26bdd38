// The host's interleaved inflater must give zlib's verdict and zlib's bytes for every stream,
// whatever the others hold.
//
// An input is a byte of choices, and then up to four zlib streams with kSeparator between them.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "codec/inflate/interleaved_inflater.hpp"

namespace {

using slab::Byte;
using slab::InterleavedInflater;

constexpr std::string_view kSeparator = "NEXT";
constexpr std::size_t kMaxDecodedNbytes = 1 << 17;

// Each buffer is an allocation of its exact size, so that the sanitizer sees any step beyond it.
struct Case {
  std::vector<Byte> in;
  std::vector<Byte> out;
  std::vector<Byte> expected;
  bool is_sound;
};

// The two bits of `choice` pick a true checksum and size, the checksum as it is, or a wrong size.
Case make_case(slab::Bytes stream, unsigned choice) {
  static std::vector<Byte> data(kMaxDecodedNbytes);
  const bool repairs_adler32 = choice != 1;
  std::vector<Byte> in(stream.begin(), stream.end());
  z_stream zlib{};
  if (inflateInit(&zlib) != Z_OK) std::abort();
  inflateValidate(&zlib, repairs_adler32 ? 0 : 1);
  zlib.next_in = in.data();
  zlib.avail_in = static_cast<uInt>(in.size());
  zlib.next_out = data.data();
  zlib.avail_out = kMaxDecodedNbytes;
  const bool has_ended = inflate(&zlib, Z_FINISH) == Z_STREAM_END;
  const std::size_t nbytes = zlib.total_out;
  if (has_ended && repairs_adler32) {
    const auto adler = static_cast<std::uint32_t>(adler32_z(1, data.data(), nbytes));
    slab::store(&in[zlib.total_in - 4], slab::swap_bytes(adler));
  }
  inflateEnd(&zlib);

  std::size_t room = nbytes;
  if (choice == 2) room -= std::min(nbytes, 1 + in.size() % 300);
  if (choice == 3) room += 1 + in.size() % 300;  // A quick step then meets the damage.
  return {std::move(in),
          std::vector<Byte>(room),
          {data.data(), data.data() + nbytes},
          has_ended && room == nbytes};
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t nbytes) {
  if (nbytes == 0 || !InterleavedInflater::is_available()) return 0;
  std::vector<Case> cases;
  slab::Bytes rest(input + 1, nbytes - 1);
  while (!rest.empty() && cases.size() < InterleavedInflater::kMaxTasks) {
    const std::size_t size = std::min(slab::as_text(rest).find(kSeparator), rest.size());
    cases.push_back(make_case(rest.first(size), input[0] >> 2 * cases.size() & 3));
    rest = rest.subspan(std::min(size + kSeparator.size(), rest.size()));
  }

  std::vector<slab::InflateTask> tasks;
  tasks.reserve(cases.size());
  for (Case& each : cases) tasks.push_back({each.in, each.out});
  InterleavedInflater().run(tasks);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (tasks[i].is_sound != cases[i].is_sound) std::abort();
    if (tasks[i].is_sound && cases[i].out != cases[i].expected) std::abort();
  }
  return 0;
}
