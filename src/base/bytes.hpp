// Views of raw memory, unaligned loads and stores, and a buffer that is not zeroed.
#pragma once

#include <sys/mman.h>
#include <algorithm>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <string_view>
#include <utility>

namespace slab {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "h5slab needs a 64-bit little-endian host");

using Byte = std::uint8_t;
using Bytes = std::span<const Byte>;
using MutableBytes = std::span<Byte>;

template <class T>
T load(const Byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(Byte* to, T value) {
  std::memcpy(to, static_cast<const void*>(&value), sizeof value);
}

template <class T>
constexpr T swap_bytes(T value) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  return value;
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const Byte*>(text.data()), text.size()};
}

// Faulting in much new memory page by page takes about as long as filling it.
inline void ask_for_huge_pages(void* memory, std::size_t nbytes) {
  constexpr std::size_t kHugePageNbytes = std::size_t{2} << 20;
  if (nbytes < 2 * kHugePageNbytes) return;
  std::align(kHugePageNbytes, kHugePageNbytes, memory, nbytes);
  ::madvise(memory, nbytes - nbytes % kHugePageNbytes, MADV_HUGEPAGE);
}

// Owns uninitialised memory that is aligned to a cache line.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t nbytes) { reset(nbytes); }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    memory_ = std::move(other.memory_);
    data_ = std::exchange(other.data_, nullptr);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }
  ~Buffer() = default;

  // Resizes, and does not keep the contents. Allocates only to grow.
  MutableBytes reset(std::size_t nbytes) {
    if (nbytes > capacity_) {
      *this = Buffer();  // The old memory goes first, so that the two never count together.
      std::size_t space = nbytes + kAlignment;
      if (space < nbytes) throw std::bad_alloc();
      memory_.reset(::operator new(space));
      void* start = memory_.get();
      data_ = static_cast<Byte*>(std::align(kAlignment, nbytes, start, space));
      capacity_ = nbytes;
      ask_for_huge_pages(data_, nbytes);
    }
    size_ = nbytes;
    return bytes();
  }

  // Keeps the first `nbytes`, which it must have.
  void shrink(std::size_t nbytes) { size_ = nbytes; }

  // Makes room for `nbytes`, and keeps the contents.
  void reserve(std::size_t nbytes) {
    if (nbytes <= capacity_) return;
    Buffer larger(nbytes);
    std::copy_n(data_, size_, larger.data_);
    larger.size_ = size_;
    *this = std::move(larger);
  }

  // Keeps the contents, and grows to `nbytes` if it is smaller. There must be room for them.
  void extend_to(std::size_t nbytes) { size_ = std::max(size_, nbytes); }

  [[nodiscard]] Byte* data() { return data_; }
  [[nodiscard]] const Byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] MutableBytes bytes() { return {data_, size_}; }
  [[nodiscard]] Bytes bytes() const { return {data_, size_}; }

 private:
  // It aligns by hand: glibc's aligned allocation is slower and fragments the heap.
  static constexpr std::size_t kAlignment = 64;

  struct Release {
    void operator()(void* memory) const { ::operator delete(memory); }
  };

  std::unique_ptr<void, Release> memory_;
  Byte* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace slab
