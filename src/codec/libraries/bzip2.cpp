// Filter 307 stores one bzip2 stream, with nothing around it. Its parameter is the size of a block,
// in units of 100,000 bytes.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_BZIP2

#include <bzlib.h>

#include <algorithm>
#include <climits>
#include <new>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

// libbz2 counts in 32 bits, and asks for a pointer through which it could write.
char* to_libbz2(Bytes bytes, unsigned& nbytes) {
  nbytes = static_cast<unsigned>(std::min<std::size_t>(bytes.size(), UINT_MAX));
  return reinterpret_cast<char*>(const_cast<Byte*>(bytes.data()));
}

class Bzip2Reader {
 public:
  explicit Bzip2Reader(Bytes in) {
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    stream_.next_in = to_libbz2(in, stream_.avail_in);
  }
  Bzip2Reader(const Bzip2Reader&) = delete;
  Bzip2Reader& operator=(const Bzip2Reader&) = delete;
  ~Bzip2Reader() { BZ2_bzDecompressEnd(&stream_); }

  [[nodiscard]] bool has_ended() const { return has_ended_; }

  // Returns how much of `out` it filled, which is all unless the stream has ended.
  std::size_t read(MutableBytes out) {
    std::size_t done = 0;
    while (!has_ended_ && done < out.size()) {
      stream_.next_out = to_libbz2(out.subspan(done), stream_.avail_out);
      const unsigned room = stream_.avail_out;
      const int status = BZ2_bzDecompress(&stream_);
      if (status == BZ_MEM_ERROR) throw std::bad_alloc();
      has_ended_ = status == BZ_STREAM_END;
      if (!has_ended_ && (status != BZ_OK || stream_.avail_out > 0)) fail_damaged_stream();
      done += room - stream_.avail_out;
    }
    return done;
  }

 private:
  bz_stream stream_{};
  bool has_ended_ = false;
};

Bytes decode_bzip2(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  Bzip2Reader reader(in);
  const std::size_t nbytes = reader.read(out);
  if (Byte more = 0; reader.read({&more, 1}) > 0) fail_too_long(out);
  return out.first(nbytes);
}

// A stream does not say how much it holds, and can hold a million times its size.
std::uint64_t bzip2_decoded_nbytes(const Filter& /*filter*/, Bytes in) {
  Bzip2Reader reader(in);
  Buffer discarded(64 * kKiB);
  std::uint64_t nbytes = 0;
  while (!reader.has_ended() && nbytes <= UINT_MAX) nbytes += reader.read(discarded.bytes());
  return nbytes;
}

bool is_bzip2_block_size(std::uint32_t size) {
  return size >= 1 && size <= 9;
}

Bytes encode_bzip2(const Filter& filter, Bytes in, MutableBytes out) {
  const std::uint32_t block_size = filter.parameter_or(0, 9);
  if (!is_bzip2_block_size(block_size) || in.size() > UINT_MAX) return {};
  unsigned in_nbytes = 0;
  unsigned out_nbytes = 0;
  char* const from = to_libbz2(in, in_nbytes);
  char* const to = to_libbz2(out, out_nbytes);
  const int status = BZ2_bzBuffToBuffCompress(to, &out_nbytes, from, in_nbytes,
                                              static_cast<int>(block_size), 0, 0);
  if (status == BZ_MEM_ERROR) throw std::bad_alloc();
  return status == BZ_OK ? out.first(out_nbytes) : Bytes();
}

FilterParameters complete_bzip2(const Filter& given, const ChunkDescription& /*chunk*/) {
  if (!is_bzip2_block_size(given.parameter_or(0, 9))) {
    fail(Cause::bad_argument, "bzip2 takes a block size from 1 to 9, found {}",
         given.parameters[0]);
  }
  return given.parameters;
}

}  // namespace

constinit const Codec kBzip2{.encoded_bound = compressor_bound,
                             .decode = decode_bzip2,
                             .encode = encode_bzip2,
                             .decoded_nbytes = bzip2_decoded_nbytes,
                             .complete = complete_bzip2};

}  // namespace slab

#else

constinit const slab::Codec slab::kBzip2{};

#endif
