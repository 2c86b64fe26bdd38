// Filter 32015 stores Zstandard frames (RFC 8878), with nothing around them.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_ZSTD

#include <zstd.h>

#include <memory>
#include <new>

#include "codec/framing.hpp"

namespace slab {
namespace {

Bytes decompress_zstd(Bytes in, MutableBytes out) {
  thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(nullptr, ZSTD_freeDCtx);
  if (context == nullptr) context.reset(ZSTD_createDCtx());
  if (context == nullptr) throw std::bad_alloc();
  const std::size_t produced =
      ZSTD_decompressDCtx(context.get(), out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(produced) != 0) {
    fail(Cause::corrupt, "the stream is damaged: {}", ZSTD_getErrorName(produced));
  }
  return out.first(produced);
}

}  // namespace

std::size_t encode_zstd_block(Bytes in, MutableBytes out, int level) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(nullptr, ZSTD_freeCCtx);
  if (context == nullptr) context.reset(ZSTD_createCCtx());
  if (context == nullptr) throw std::bad_alloc();
  const std::size_t produced =
      ZSTD_compressCCtx(context.get(), out.data(), out.size(), in.data(), in.size(), level);
  if (ZSTD_isError(produced) != 0) fail_to_encode();
  return produced;
}

void decode_zstd_block(Bytes in, MutableBytes out) {
  if (decompress_zstd(in, out).size() != out.size()) fail_damaged_stream();
}

constinit const Codec kZstd{
    .encoded_bound = compressor_bound,
    .decode = [](const Filter&, Bytes in, MutableBytes out) { return decompress_zstd(in, out); },
    .max_expansion = 32768,  // A block of 4 bytes can repeat one 2^17 times.
    .encode = [](const Filter& filter, Bytes in, MutableBytes out) -> Bytes {
      return out.first(encode_zstd_block(in, out, static_cast<int>(filter.parameter_or(0, 0))));
    },
    .decoded_nbytes = [](const Filter&, Bytes in) -> std::uint64_t {
      return ZSTD_getFrameContentSize(in.data(), in.size());
    }};

}  // namespace slab

#else

constinit const slab::Codec slab::kZstd{};

#endif
