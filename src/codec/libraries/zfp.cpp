// Filter 32013 stores a ZFP stream without its header, as H5Zzfp.c of LLNL/H5Z-ZFP writes it. The
// header is in the parameters, after a word of versions. It gives the chunk's type, its axes that
// are longer than 1, and the mode.
//
// The plugin's libzfp works in bytes, and ours may work in words of 8. On a little-endian host the
// streams differ only in their padding.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_ZFP

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <new>

#include "base/arithmetic.hpp"
#include "codec/filter_parameters.hpp"
#include "codec/libraries/libzfp.hpp"

namespace slab {
namespace {

constexpr std::size_t kZfpWordNbytes = 8;

// A ZfpCoder holds the library's description of a chunk, and of the mode.
class ZfpCoder {
 public:
  ZfpCoder() : stream_(zfp_.zfp_stream_open(nullptr), zfp_.zfp_stream_close) {
    if (stream_ == nullptr) throw std::bad_alloc();
  }

  // Returns whether the parameters hold a header that the plugin could have written.
  bool read_header(const Filter& filter) {
    Header header{};
    const std::size_t count = filter.parameters.size();
    if (count < 4 || count > header.words.size()) return false;
    std::copy_n(&filter.parameters[1], count - 1, header.words.begin());
    is_big_endian_ = header.words[0] >> 24 == 'z';
    if (is_big_endian_) {
      std::ranges::transform(header.words, header.words.begin(), swap_bytes<std::uint32_t>);
    }
    attach(header.words.data(), sizeof header);
    const std::size_t bits = zfp_.zfp_read_header(stream_.get(), &field_, ZFP_HEADER_FULL);
    return bits != 0 && bits <= 32 * (count - 1) &&
           std::ranges::count(std::array{field_.nx, field_.ny, field_.nz, field_.nw}, 1) == 0;
  }

  // Returns the parameters to store, or none if a header cannot describe the chunk.
  FilterParameters write_header() {
    // The plugin refuses a codec that is newer than its own. These say ZFP 1.0.1, its codec 5 and
    // H5Z-ZFP 1.1.1, whose format this is.
    constexpr std::uint32_t kVersions = 0x1010'5'111;
    Header header{};
    attach(header.words.data(), sizeof header);
    const std::size_t bits = zfp_.zfp_write_header(stream_.get(), &field_, ZFP_HEADER_FULL);
    if (bits == 0) return {};
    zfp_.stream_flush(bits_.get());
    FilterParameters parameters(1 + ceil_div(bits, 32), kVersions);
    std::copy_n(header.words.begin(), parameters.size() - 1, &parameters[1]);
    return parameters;
  }

  // Takes one to four lengths, the fastest axis first, and then zeros.
  void set_field(zfp_type type, const std::array<std::size_t, 4>& lengths) {
    field_.type = type;
    field_.nx = lengths[0];
    field_.ny = lengths[1];
    field_.nz = lengths[2];
    field_.nw = lengths[3];
  }

  // Takes a user's parameters, and returns whether they make sense. None mean the library's mode.
  bool set_mode(const Filter& given) {
    constexpr std::uint32_t kMostBits = 1 << 15;  // A header has no room for more in a block.
    const auto at = [&](std::size_t i) { return given.parameter_or(i, 0); };
    const auto number = std::bit_cast<double>(at(2) | std::uint64_t{at(3)} << 32);
    const unsigned rank = zfp_.zfp_field_dimensionality(&field_);
    const auto exponent = static_cast<int>(at(5));
    switch (at(0)) {
      case kZfpRate: {
        const double bits = number * (1U << 2 * rank);
        const bool fits = bits >= 0.5 && bits <= kMostBits;
        return fits && zfp_.zfp_stream_set_rate(stream_.get(), number, field_.type, rank, 0) > 0;
      }
      case kZfpPrecision: return zfp_.zfp_stream_set_precision(stream_.get(), at(2)) > 0;
      case kZfpAccuracy:
        return std::isfinite(number) && number >= 0 &&
               zfp_.zfp_stream_set_accuracy(stream_.get(), number) >= 0;
      case kZfpExpert:
        return at(3) > 0 && at(3) <= kMostBits &&
               zfp_.zfp_stream_set_params(stream_.get(), at(2), at(3), at(4), exponent) != 0;
      case kZfpReversible: zfp_.zfp_stream_set_reversible(stream_.get()); return true;
      default: return given.parameters.empty();
    }
  }

  // Returns whether the writer's numbers were big-endian, and so the dataset's.
  [[nodiscard]] bool is_big_endian() const { return is_big_endian_; }

  [[nodiscard]] std::size_t element_nbytes() const { return zfp_.zfp_type_size(field_.type); }
  [[nodiscard]] std::uint64_t chunk_nbytes() const {
    return zfp_.zfp_field_size(&field_, nullptr) * element_nbytes();
  }

  [[nodiscard]] std::uint64_t least_stream_nbytes() const {
    return saturating_multiply(zfp_.zfp_field_blocks(&field_), stream_->minbits) / 8;
  }

  // Bounds what the library touches, whatever the data. Its own bound trusts the mode's limit on a
  // block, which it overruns if that is less than a block's exponent takes.
  [[nodiscard]] std::uint64_t most_stream_nbytes() const {
    constexpr std::uint64_t kMostLeadingBits = 19;
    const std::uint64_t values = 1U << 2 * zfp_.zfp_field_dimensionality(&field_);
    const std::uint64_t block_bits = std::max<std::uint64_t>(
        kMostLeadingBits + values * (1 + 8 * element_nbytes()), stream_->minbits);
    return saturating_multiply(zfp_.zfp_field_blocks(&field_), block_bits) / 8 + 2 * kZfpWordNbytes;
  }

  // These two return the size of the stream, in whole words of the library's.
  std::size_t compress(const Byte* elements, MutableBytes stream) {
    field_.data = const_cast<Byte*>(elements);
    attach(stream.data(), stream.size());
    return zfp_.zfp_compress(stream_.get(), &field_);
  }
  std::size_t decompress(MutableBytes stream, Byte* elements) {
    field_.data = elements;
    attach(stream.data(), stream.size());
    return zfp_.zfp_decompress(stream_.get(), &field_);
  }

 private:
  struct alignas(kZfpWordNbytes) Header {
    std::array<std::uint32_t, 8> words;
  };

  void attach(void* memory, std::size_t nbytes) {
    bits_.reset(zfp_.stream_open(memory, nbytes));
    if (bits_ == nullptr) throw std::bad_alloc();
    zfp_.zfp_stream_set_bit_stream(stream_.get(), bits_.get());
  }

  const Libzfp& zfp_ = *libzfp();
  std::unique_ptr<bitstream, void (*)(bitstream*)> bits_{nullptr, zfp_.stream_close};
  std::unique_ptr<zfp_stream, void (*)(zfp_stream*)> stream_;
  zfp_field field_{};
  bool is_big_endian_ = false;
};

bool is_aligned_for_zfp(const Byte* elements) {
  return reinterpret_cast<std::uintptr_t>(elements) % kZfpWordNbytes == 0;
}

// The library does not look for the end of its input. So it gets a copy, with as many zeros behind
// it as it could read. Those that it does not read take no memory in a large chunk.
void decompress_zfp_padded(ZfpCoder& coder, Bytes in, Byte* elements) {
  const std::uint64_t room = coder.most_stream_nbytes();
  const std::unique_ptr<void, decltype(&std::free)> memory(std::calloc(room, 1), std::free);
  if (memory == nullptr) throw std::bad_alloc();
  std::memcpy(memory.get(), in.data(), std::min(in.size(), room));
  const std::size_t used = coder.decompress({static_cast<Byte*>(memory.get()), room}, elements);
  const std::size_t word_nbytes = used % kZfpWordNbytes == 0 ? kZfpWordNbytes : 1;
  if (used == 0 || used > round_up(in.size(), word_nbytes)) fail_damaged_stream();
}

Bytes decode_zfp(const Filter& filter, Bytes in, MutableBytes out) {
  ZfpCoder coder;
  if (!coder.read_header(filter)) fail(Cause::corrupt, "its parameters are no header of a stream");
  if (coder.chunk_nbytes() > out.size()) fail_too_long(out);
  if (in.empty() || in.size() < coder.least_stream_nbytes()) fail_damaged_stream();
  out = out.first(coder.chunk_nbytes());
  if (is_aligned_for_zfp(out.data())) {
    decompress_zfp_padded(coder, in, out.data());
  } else {
    Buffer aligned(out.size());
    decompress_zfp_padded(coder, in, aligned.data());
    std::ranges::copy(aligned.bytes(), out.begin());
  }
  const std::size_t size = coder.element_nbytes();
  for (std::size_t at = 0; coder.is_big_endian() && at < out.size(); at += size) {
    std::ranges::reverse(out.subspan(at, size));
  }
  return out;
}

// Blocks that the chunk's edges cut can take 16 times the room. More than that is an absurd rate.
std::uint64_t zfp_bound(const Filter& filter, std::uint64_t nbytes) {
  ZfpCoder coder;
  if (!coder.read_header(filter)) return nbytes;
  return std::min(coder.most_stream_nbytes(), 20 * nbytes + 8 * kKiB);
}

Bytes encode_zfp(const Filter& filter, Bytes in, MutableBytes out) {
  ZfpCoder coder;
  if (!coder.read_header(filter) || coder.is_big_endian() || coder.chunk_nbytes() != in.size() ||
      coder.most_stream_nbytes() > out.size()) {
    return {};
  }
  Buffer aligned;
  if (!is_aligned_for_zfp(in.data())) {
    std::ranges::copy(in, aligned.reset(in.size()).begin());
    in = aligned.bytes();
  }
  return out.first(coder.compress(in.data(), out));
}

std::uint64_t zfp_decoded_nbytes(const Filter& filter, Bytes /*in*/) {
  ZfpCoder coder;
  return coder.read_header(filter) ? coder.chunk_nbytes() : 0;
}

// As with the plugin, a dataset that has no numbers, or whose chunks ZFP cannot describe, keeps the
// parameters as they were given. Its chunks then skip the filter.
FilterParameters complete_zfp(const Filter& given, const ChunkDescription& chunk) {
  using Kind = ChunkDescription::Kind;
  if (chunk.kind == Kind::other) return given.parameters;
  if (chunk.element_nbytes != 4 && chunk.element_nbytes != 8) {
    fail(Cause::bad_argument, "ZFP takes numbers of 4 or 8 bytes, found {}", chunk.element_nbytes);
  }
  std::vector<std::size_t> lengths;
  for (const std::uint32_t length : chunk.shape) {
    if (length > 1) lengths.insert(lengths.begin(), length);
  }
  if (lengths.empty() || lengths.size() > 4) return given.parameters;
  lengths.resize(4);

  const bool is_wide = chunk.element_nbytes == 8;
  const zfp_type float_type = is_wide ? zfp_type_double : zfp_type_float;
  const zfp_type integer_type = is_wide ? zfp_type_int64 : zfp_type_int32;
  ZfpCoder coder;
  coder.set_field(chunk.kind == Kind::floating ? float_type : integer_type,
                  {lengths[0], lengths[1], lengths[2], lengths[3]});
  if (!coder.set_mode(given)) {
    fail(Cause::bad_argument, "ZFP takes a mode from 1 to 5, and limits that suit it");
  }
  const FilterParameters stored = coder.write_header();
  return stored.empty() ? given.parameters : stored;
}

}  // namespace

constinit const Codec kZfp{.encoded_bound = zfp_bound,
                           .decode = decode_zfp,
                           .max_expansion = 16384,  // One bit stands for a block of 256 doubles.
                           .encode = encode_zfp,
                           .decoded_nbytes = zfp_decoded_nbytes,
                           .complete = complete_zfp,
                           .supports = [](const Filter&) { return libzfp() != nullptr; }};

}  // namespace slab

#else

constinit const slab::Codec slab::kZfp{};

#endif
