#include "cuda/kernels/gather_kernel.hpp"

#include <algorithm>

namespace slab {
namespace {

template <class Word>
__device__ bool is_aligned(const Byte* address) {
  return reinterpret_cast<std::uintptr_t>(address) % sizeof(Word) == 0;
}

template <class Word>
__device__ Word reversed(Word word) {
  Word result = 0;
#pragma unroll
  for (int b = 0; b < int{sizeof(Word)}; ++b) {
    result = static_cast<Word>(result << 4 << 4 | (word >> (8 * b) & 0xff));
  }
  return result;
}

// Chunks lie at any offset in a file, and fields at any offset in an element.
template <class Word>
__device__ Word load_word(const Byte* from, std::ptrdiff_t byte_step, bool swap) {
  Word word = 0;
  if (byte_step == 1 && is_aligned<Word>(from)) {
    word = *reinterpret_cast<const Word*>(from);
  } else {
#pragma unroll
    for (int b = 0; b < int{sizeof(Word)}; ++b) {
      word |= static_cast<Word>(Word{from[b * byte_step]} << (8 * b));
    }
  }
  return swap ? reversed(word) : word;
}

template <class Word>
__device__ void store_word(Byte* to, Word word) {
  if (is_aligned<Word>(to)) {
    *reinterpret_cast<Word*>(to) = word;
  } else {
#pragma unroll
    for (int b = 0; b < int{sizeof(Word)}; ++b) to[b] = static_cast<Byte>(word >> (8 * b));
  }
}

// The operations below each move one part of an element.

template <class Word>
struct MoveWord {
  bool swap;

  __device__ void operator()(const Byte* from, std::ptrdiff_t byte_step, Byte* to) const {
    store_word(to, load_word<Word>(from, byte_step, swap));
  }
};

struct ReverseBytes {
  Index size;

  __device__ void operator()(const Byte* from, std::ptrdiff_t byte_step, Byte* to) const {
    for (Index b = 0; b < size; ++b) to[size - 1 - b] = from[b * byte_step];
  }
};

template <class T>
using WordFor = std::conditional_t<
    sizeof(T) == 1, Byte,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class To, class From>
__device__ To same_bits(From value) {
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

// One kernel serves all pairs of types: every thread takes the same branches.
struct Cast {
  Scalar from_scalar;
  Scalar to_scalar;
  bool swap_from;
  bool swap_to;

  __device__ void operator()(const Byte* from, std::ptrdiff_t byte_step, Byte* to) const {
    with_scalar_type(from_scalar, [&](auto from_type) {
      with_scalar_type(to_scalar, [&](auto to_type) {
        cast<decltype(from_type), decltype(to_type)>(from, byte_step, to);
      });
    });
  }

  template <class From, class To>
  __device__ void cast(const Byte* from, std::ptrdiff_t byte_step, Byte* to) const {
    const auto bits = load_word<WordFor<From>>(from, byte_step, swap_from);
    const auto value = same_bits<From>(bits);
    auto result = same_bits<WordFor<To>>(clamp_cast<To>(value));
    if constexpr (std::is_floating_point_v<From> && std::is_floating_point_v<To>) {
      // The GPU's own conversion does not keep a NaN's payload, as the host's does.
      constexpr NumberFormat kFrom = NumberFormat::ieee(sizeof(From), sizeof(From) == 4 ? 8 : 11);
      constexpr NumberFormat kTo = NumberFormat::ieee(sizeof(To), sizeof(To) == 4 ? 8 : 11);
      if (isnan(value)) {
        result = static_cast<WordFor<To>>(
            NumberConverter<std::uint64_t>::convert(bits, kFrom, kTo, ConversionRules::processor));
      }
    }
    store_word(to, swap_to ? reversed(result) : result);
  }
};

template <class Word>
struct ConvertNumber {
  NumberFormat from_format;
  NumberFormat to_format;
  ConversionRules rules;

  __device__ void operator()(const Byte* from, std::ptrdiff_t byte_step, Byte* to) const {
    NumberConverter<Word>::convert_stored(from, byte_step, from_format, to, to_format, rules);
  }
};

// Where the parts of an element lie.
struct Parts {
  Index count;
  Index from_offset;
  Index to_offset;
  Index from_size;
  Index to_size;
};

// This is the widest number that is converted. Parts that are only moved are single words.
constexpr std::size_t kMaxPartNbytes = 16;

// Neighbouring threads take neighbouring parts and elements, so their stores coalesce. Elements of
// many parts are spread over the grid's second axis as well.
template <class Operation>
__global__ void __launch_bounds__(kThreadsPerBlock)
    gather_kernel(GatherBatch batch, Parts parts, Byte* buffer, Operation operation) {
  const GatherTask task = task_of_block(batch);
  const std::uint32_t first = (blockIdx.x - task.first_block) * kElementsPerBlock;
  const Index units = min(kElementsPerBlock, task.element_count - first) * parts.count;
  for (Index unit = blockIdx.y * kThreadsPerBlock + threadIdx.x; unit < units;
       unit += gridDim.y * kThreadsPerBlock) {
    const Index element = parts.count == 1 ? unit : unit / parts.count;
    const Index part = unit - element * parts.count;
    const Index offset = parts.from_offset + part * parts.from_size;
    const ElementOffsets at = offsets_of(task, first + static_cast<std::uint32_t>(element));
    const Byte* from = task.from + at.from + offset * task.byte_step;
    alignas(8) Byte unpacked[kMaxPartNbytes];
    if (task.layout != nullptr) {
      task.layout->read(task.from,
                        {static_cast<std::uint64_t>(at.from), static_cast<std::uint32_t>(offset),
                         static_cast<std::uint32_t>(parts.from_size)},
                        unpacked);
      from = unpacked;
    }
    operation(from, task.byte_step, buffer + at.to + parts.to_offset + part * parts.to_size);
  }
}

// This is the fast path, for rows of aligned words. A thread has all its loads in flight at once,
// which memory needs to reach its full rate.
template <class Word>
__global__ void __launch_bounds__(kThreadsPerBlock)
    row_kernel(GatherBatch batch, Parts parts, Byte* buffer, bool swap) {
  constexpr std::uint32_t kWordsPerThread = kElementsPerBlock / kThreadsPerBlock;
  const GatherTask& task = task_of_block(batch);
  const std::ptrdiff_t from_step = task.loop_count > 0 ? task.loops[0].from_step : 0;
  const std::ptrdiff_t to_step = task.loop_count > 0 ? task.loops[0].to_step : 0;
  const Byte* const from = task.from + task.from_offset + parts.from_offset;
  Byte* const to = buffer + task.to_offset + parts.to_offset;
  const std::uint32_t first = (blockIdx.x - task.first_block) * kElementsPerBlock + threadIdx.x;
  const std::uint32_t count = task.element_count;
  Word words[kWordsPerThread] = {};
#pragma unroll
  for (std::uint32_t k = 0; k < kWordsPerThread; ++k) {
    const std::uint32_t i = first + k * kThreadsPerBlock;
    if (i < count) words[k] = *reinterpret_cast<const Word*>(from + i * from_step);
  }
#pragma unroll
  for (std::uint32_t k = 0; k < kWordsPerThread; ++k) {
    const std::uint32_t i = first + k * kThreadsPerBlock;
    if (i < count) {
      *reinterpret_cast<Word*>(to + i * to_step) = swap ? reversed(words[k]) : words[k];
    }
  }
}

// Picks the kernel for one step of a conversion, and launches it.
class Launcher {
 public:
  Launcher(const GatherBatch& batch, const ConversionStep& step, Byte* buffer, cudaStream_t stream)
      : batch_(batch), step_(step), buffer_(buffer), stream_(stream) {}

  void launch() const {
    switch (step_.kind) {
      case ConversionStep::Kind::copy: return move(false);
      case ConversionStep::Kind::swap: return move(true);
      case ConversionStep::Kind::cast: return cast();
      default: return convert_number();
    }
  }

 private:
  template <class Operation>
  void run(const Operation& operation, Index parts_per_item = 1) const {
    const Parts parts{step_.repeats * parts_per_item, step_.from_offset, step_.to_offset,
                      step_.from_size / parts_per_item, step_.to_size / parts_per_item};
    const dim3 grid(batch_.block_count, static_cast<unsigned>(std::min<Index>(parts.count, 256)));
    gather_kernel<<<grid, kThreadsPerBlock, 0, stream_>>>(batch_, parts, buffer_, operation);
  }

  template <class Word>
  void move_words(bool swap) const {
    const Index words = step_.to_size / Index{sizeof(Word)};
    const std::uint64_t bits = batch_.address_bits | reinterpret_cast<std::uintptr_t>(buffer_) |
                               step_.from_offset | step_.to_offset;
    if (!batch_.has_only_rows || words * step_.repeats != 1 || bits % sizeof(Word) != 0) {
      return run(MoveWord<Word>{swap}, words);
    }
    const Parts parts{1, step_.from_offset, step_.to_offset, step_.from_size, step_.to_size};
    row_kernel<Word>
        <<<batch_.block_count, kThreadsPerBlock, 0, stream_>>>(batch_, parts, buffer_, swap);
  }

  void move(bool swap) const {
    const Index size = step_.to_size;
    if (swap && size != 2 && size != 4 && size != 8) return run(ReverseBytes{size});
    if (size % 8 == 0) return move_words<std::uint64_t>(swap);
    if (size % 4 == 0) return move_words<std::uint32_t>(swap);
    if (size % 2 == 0) return move_words<std::uint16_t>(swap);
    move_words<Byte>(false);
  }

  void cast() const {
    run(Cast{step_.from_scalar, step_.to_scalar, step_.from.order == ByteOrder::big,
             step_.to.order == ByteOrder::big});
  }

  void convert_number() const {
    if (std::max(step_.from_size, step_.to_size) <= 8) {
      run(ConvertNumber<std::uint64_t>{step_.from, step_.to, step_.rules});
    } else {
      run(ConvertNumber<Uint128>{step_.from, step_.to, step_.rules});
    }
  }

  const GatherBatch& batch_;
  const ConversionStep& step_;
  Byte* buffer_;
  cudaStream_t stream_;
};

}  // namespace

cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step, Byte* buffer,
                          cudaStream_t stream) {
  Launcher(batch, step, buffer, stream).launch();
  return cudaGetLastError();
}

}  // namespace slab
