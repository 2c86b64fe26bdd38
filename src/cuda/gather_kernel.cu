#include "cuda/gather_kernel.hpp"

#include <algorithm>

namespace slab {
namespace {

constexpr std::uint32_t kThreadsPerBlock = 256;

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
            NumberConverter<std::uint64_t>::convert(bits, kFrom, kTo, Rules::processor));
      }
    }
    store_word(to, swap_to ? reversed(result) : result);
  }
};

template <class Word>
struct ConvertNumber {
  NumberFormat from_format;
  NumberFormat to_format;
  Rules rules;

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

__device__ const GatherTask& task_of_block(const GatherBatch& batch) {
  std::uint32_t first = 0;
  for (std::uint32_t end = batch.task_count; end - first > 1;) {
    const std::uint32_t middle = (first + end) / 2;
    (batch.tasks[middle].first_block <= blockIdx.x ? first : end) = middle;
  }
  return batch.tasks[first];
}

// Neighbouring threads take neighbouring parts and elements, so their stores coalesce. Elements of
// many parts are spread over the grid's second axis as well.
template <class Operation>
__global__ void __launch_bounds__(kThreadsPerBlock)
    gather_kernel(GatherBatch batch, Parts parts, Operation operation) {
  const GatherTask task = task_of_block(batch);
  const std::uint32_t first = (blockIdx.x - task.first_block) * kElementsPerBlock;
  const Index units = min(kElementsPerBlock, task.element_count - first) * parts.count;
  for (Index unit = blockIdx.y * kThreadsPerBlock + threadIdx.x; unit < units;
       unit += gridDim.y * kThreadsPerBlock) {
    const Index element = parts.count == 1 ? unit : unit / parts.count;
    const Index part = unit - element * parts.count;
    const Byte* from = task.from + (parts.from_offset + part * parts.from_size) * task.byte_step;
    Byte* to = task.to + parts.to_offset + part * parts.to_size;
    std::uint32_t rest = first + static_cast<std::uint32_t>(element);
    for (std::uint32_t k = task.loop_count; k-- > 0;) {
      const CopyLoop& loop = task.loops[k];
      const auto count = static_cast<std::uint32_t>(loop.count);
      const std::uint32_t outer = k == 0 ? 0 : rest / count;
      from += loop.from_offset(rest - outer * count);
      to += loop.to_offset(rest - outer * count);
      rest = outer;
    }
    operation(from, task.byte_step, to);
  }
}

class Launcher {
 public:
  Launcher(const GatherBatch& batch, const ConversionStep& step, cudaStream_t stream)
      : batch_(batch), step_(step), stream_(stream) {}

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
    gather_kernel<<<grid, kThreadsPerBlock, 0, stream_>>>(batch_, parts, operation);
  }

  void move(bool swap) const {
    const Index size = step_.to_size;
    if (swap && size != 2 && size != 4 && size != 8) return run(ReverseBytes{size});
    if (size % 8 == 0) return run(MoveWord<std::uint64_t>{swap}, size / 8);
    if (size % 4 == 0) return run(MoveWord<std::uint32_t>{swap}, size / 4);
    if (size % 2 == 0) return run(MoveWord<std::uint16_t>{swap}, size / 2);
    run(MoveWord<Byte>{false}, size);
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
  cudaStream_t stream_;
};

}  // namespace

cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step,
                          cudaStream_t stream) {
  Launcher(batch, step, stream).launch();
  return cudaGetLastError();
}

}  // namespace slab
