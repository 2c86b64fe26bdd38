#include "bench/bare_loop.hpp"

#include <libdeflate.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <memory>

namespace bench {
namespace {

constexpr std::size_t kTaskNbytes = 1 << 20;

void copy_strided(const std::uint8_t* from, std::uint64_t stride, std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::memcpy(&out[i], from + i * stride * sizeof(float), sizeof(float));
  }
}

void copy_shuffled(const std::uint8_t* from, std::size_t plane, std::uint64_t stride,
                   std::span<float> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::uint32_t word = 0;
    for (std::size_t b = 0; b < sizeof word; ++b) {
      word |= std::uint32_t{from[b * plane + i * stride]} << (8 * b);
    }
    std::memcpy(&out[i], &word, sizeof word);
  }
}

bool inflate(std::span<const std::uint8_t> in, std::span<std::uint8_t> out) {
  thread_local const std::unique_ptr<libdeflate_decompressor,
                                     decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return libdeflate_zlib_decompress(decompressor.get(), in.data(), in.size(), out.data(),
                                    out.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

BareLoop::BareLoop(const DataFile& data)
    : data_(data),
      chunks_(path_of(data)),
      scratch_(core_count(), ByteVector(2 * data.chunks[0] * sizeof(float))) {}

void BareLoop::read(std::uint64_t start, std::uint64_t stride, std::span<float> out) {
  const std::uint64_t size = data_.chunks[0];
  const std::size_t nbytes = size * sizeof(float);
  const std::size_t per_task = std::max<std::size_t>(1, kTaskNbytes / nbytes);
  const std::size_t file_nbytes = std::filesystem::file_size(path_of(data_));
  void* const mapping =
      per_task > 1 ? ::mmap(nullptr, file_nbytes, PROT_READ, MAP_SHARED, chunks_.descriptor(), 0)
                   : nullptr;
  if (mapping == MAP_FAILED) throw std::runtime_error("cannot map the file");

  const auto read_chunk = [&](std::size_t k, std::span<std::uint8_t> scratch) {
    const auto ordinal_at = [&](std::uint64_t i) { return (i + stride - 1 - start) / stride; };
    const std::uint64_t first = ordinal_at(k * size);
    const std::span<float> share = out.subspan(first, ordinal_at((k + 1) * size) - first);
    const std::uint64_t skipped = start + first * stride - k * size;
    if (stride == 1 && !data_.is_compressed) return chunks_.fetch(k, share.data());
    if (mapping == nullptr && !chunks_.fetch(k, scratch.data())) return false;
    const std::uint8_t* stored = mapping != nullptr
                                     ? static_cast<std::uint8_t*>(mapping) + chunks_[k].offset
                                     : scratch.data();
    if (!data_.is_compressed) {
      copy_strided(stored + skipped * sizeof(float), stride, share);
      return true;
    }
    if (!inflate({stored, chunks_[k].nbytes}, scratch.last(nbytes))) return false;
    if (stride == 1) {  // The compiler vectorizes a stride that it knows.
      copy_shuffled(&scratch[nbytes], size, 1, share);
    } else {
      copy_shuffled(&scratch[nbytes + skipped], size, stride, share);
    }
    return true;
  };

  std::atomic<bool> failed = false;
  for_each_in_parallel((chunks_.size() + per_task - 1) / per_task,
                       [&](int thread, std::size_t task) {
                         for (std::size_t k = task * per_task;
                              k < std::min(chunks_.size(), (task + 1) * per_task); ++k) {
                           if (!read_chunk(k, scratch_[thread])) failed = true;
                         }
                       });
  if (mapping != nullptr) ::munmap(mapping, file_nbytes);
  if (failed) throw std::runtime_error("the bare loop failed");
}

}  // namespace bench
