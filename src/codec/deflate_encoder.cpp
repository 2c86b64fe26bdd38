// A shuffled chunk of measurements starts with its low bytes, which are noise or all alike. Most of
// a compressor's time would go into searching those for repeats, and gain nothing. So as far as a
// sample finds none they are coded without a search, and libdeflate takes the rest.

#include "codec/deflate_encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>

#include "base/arithmetic.hpp"
#include "codec/codec.hpp"
#include "codec/deflate_blocks.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab {

#ifdef H5SLAB_WITH_LIBDEFLATE

namespace {

constexpr std::size_t kSegmentNbytes = 16 * kKiB;

// Keeps every 8th word and looks up every 13th, so a repeat at any distance is met in 104 bytes.
class RepeatSampler {
 public:
  // Returns whether the segment repeats itself, or one of the segments before it.
  bool finds_repeats(Bytes segment) {
    int repeats = 0;
    for (std::size_t sought = 0, kept = 0; sought + 4 <= segment.size(); sought += kSoughtStep) {
      for (; kept < sought; kept += kKeptStep) keep(word_at(segment, kept));
      repeats += slot(word_at(segment, sought)) == word_at(segment, sought) ? 1 : 0;
    }
    return repeats > kByChance;
  }

  // Returns whether `later` repeats `earlier`. Runs do not count, since they need no earlier bytes.
  static bool finds_repeats_of(Bytes earlier, Bytes later) {
    RepeatSampler sampler;
    for (std::size_t kept = 0; kept + 4 <= earlier.size(); kept += kKeptStep) {
      sampler.keep(word_at(earlier, kept));
    }
    int repeats = 0;
    for (std::size_t sought = 0; sought + 4 <= later.size(); sought += kSoughtStep) {
      const std::uint32_t word = word_at(later, sought);
      repeats += sampler.slot(word) == word && word != std::rotl(word, 8) ? 1 : 0;
    }
    return repeats > kByChance;
  }

 private:
  static constexpr std::size_t kKeptStep = 8;
  static constexpr std::size_t kSoughtStep = 13;
  static constexpr int kByChance = 2;
  static constexpr int kTableBits = 13;

  static std::uint32_t word_at(Bytes bytes, std::size_t i) {
    return load<std::uint32_t>(&bytes[i]);
  }
  std::uint32_t& slot(std::uint32_t word) { return seen_[word * 0x9E3779B1U >> (32 - kTableBits)]; }
  void keep(std::uint32_t word) { slot(word) = word; }

  std::array<std::uint32_t, 1U << kTableBits> seen_{};
};

// Returns how far the first byte repeats.
std::size_t run_nbytes(Bytes bytes) {
  constexpr std::size_t kStep = 256;
  std::size_t end = 1;
  while (bytes.size() - end >= kStep && std::memcmp(&bytes[end - 1], &bytes[end], kStep) == 0) {
    end += kStep;
  }
  while (end < bytes.size() && bytes[end] == bytes[0]) ++end;
  return end;
}

// Codes the start of `in` into `out`, and cuts from each what it has used.
void code_without_search(Bytes& in, MutableBytes& out) {
  RepeatSampler sampler;
  DeflateBlocks blocks(out);
  Bytes rest = in;
  std::size_t noise_nbytes = 0;
  while (rest.size() >= kSegmentNbytes) {
    const std::size_t run = run_nbytes(rest);
    if (run >= kSegmentNbytes) {
      blocks.add_run(rest[0], run);
    } else if (sampler.finds_repeats(rest.first(kSegmentNbytes))) {
      break;
    } else {
      blocks.add_literals(rest.first(kSegmentNbytes));
      noise_nbytes += kSegmentNbytes;
    }
    rest = rest.subspan(std::max(run, kSegmentNbytes));
  }
  if (noise_nbytes == 0) return;  // libdeflate codes runs alone in fewer bytes.
  // If so little noise is repeated, that is much of the chunk's gain, and libdeflate must see it.
  constexpr std::size_t kWindowNbytes = 32 * kKiB;
  const Bytes coded = in.first(in.size() - rest.size());
  if (noise_nbytes <= kWindowNbytes &&
      RepeatSampler::finds_repeats_of(coded.last(std::min(coded.size(), kWindowNbytes)),
                                      rest.first(std::min(rest.size(), kWindowNbytes)))) {
    return;
  }
  in = rest;
  out = out.subspan(blocks.finish());
}

// A level in a file is zlib's. Up to zlib's 4, libdeflate's 2 gives as small a result on numbers,
// tables and text (at worst 1.2% larger in all), and on noisy data it is a third faster than its 4.
int libdeflate_level(int level) {
  return level <= 4 ? std::min(level, 2) : level;
}

libdeflate_compressor* compressor_for(int level) {
  thread_local std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)>
      compressor(nullptr, libdeflate_free_compressor);
  thread_local int its_level = 0;
  if (compressor == nullptr || its_level != level) {
    compressor.reset(libdeflate_alloc_compressor(level));
  }
  if (compressor == nullptr) throw std::bad_alloc();
  its_level = level;
  return compressor.get();
}

}  // namespace

Bytes deflate_chunk(int level, Bytes in, MutableBytes out) {
  constexpr std::array<Byte, 2> kHeader{0x78, 0x9c};
  const std::uint32_t adler = libdeflate_adler32(1, in.data(), in.size());
  std::ranges::copy(kHeader, out.begin());
  MutableBytes room = out.subspan(kHeader.size());
  const bool favours_speed = level >= 1 && level <= 6;
  if (favours_speed && in.size() >= kSegmentNbytes) code_without_search(in, room);
  const std::size_t nbytes =
      libdeflate_deflate_compress(compressor_for(libdeflate_level(level)), in.data(), in.size(),
                                  room.data(), room.size() - sizeof adler);
  if (nbytes == 0) fail_to_encode();
  store(&room[nbytes], __builtin_bswap32(adler));
  return out.first(out.size() - room.size() + nbytes + sizeof adler);
}

#else

Bytes deflate_chunk(int level, Bytes in, MutableBytes out) {
  uLongf produced = out.size();
  if (compress2(out.data(), &produced, in.data(), in.size(), level) != Z_OK) fail_to_encode();
  return out.first(produced);
}

#endif

}  // namespace slab
