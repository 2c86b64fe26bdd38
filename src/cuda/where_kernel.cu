// Compaction in order: a bit for each element, a prefix sum over the bits of each word, and then
// each word writes its own hits.

#include <cub/device/device_scan.cuh>

#include "cuda/query_work.cuh"

namespace slab {
namespace {

// A warp takes 32 words at a time, and each of its threads keeps one, so that all stores are whole.
__global__ void mark_hits_kernel(const TestStep* steps, int step_count, Index count, Index words,
                                 std::uint32_t* mask, Index* counts) {
  const int lane = threadIdx.x % kWarpSize;
  for (Index word = first_element(); word - lane < words; word += element_stride()) {
    std::uint32_t own = 0;
#pragma unroll 4
    for (int k = 0; k < kWarpSize; ++k) {
      const Index i = (word - lane + k) * kWarpSize + lane;
      const std::uint32_t bits =
          __ballot_sync(~0U, i < count && passes_steps(steps, step_count, i));
      if (k == lane) own = bits;
    }
    if (word >= words) continue;
    mask[word] = own;
    counts[word] = __popc(own);
  }
}

__global__ void write_hits_kernel(const std::uint32_t* mask, const Index* ends, Index words,
                                  Index* places) {
  for (Index word = first_element(); word < words; word += element_stride()) {
    std::uint32_t bits = mask[word];
    if (bits == 0) continue;
    for (Index* out = places + ends[word] - __popc(bits); bits != 0; bits &= bits - 1) {
      *out++ = word * kWarpSize + __ffs(bits) - 1;
    }
  }
}

template <class Word>
__global__ void pick_kernel(const Word* elements, Index width, const Index* places, Index total,
                            Word* out) {
  for (Index i = first_element(); i < total; i += element_stride()) {
    out[i] = elements[places[i / width] * width + i % width];
  }
}

}  // namespace

DeviceHits find_on_device(int device, std::span<const TestStep> steps, Index count) {
  if (count == 0) return {};
  QueryWork work(device);
  const Index words = groups_of(kWarpSize, count);
  auto* const mask = work.array<std::uint32_t>(words);
  auto* const ends = work.array<Index>(words);
  work.launch(mark_hits_kernel, words, work.send(steps), static_cast<int>(steps.size()), count,
              words, mask, ends);

  std::size_t nbytes = 0;
  const auto sum = [&](void* scratch) {
    check_cuda(cub::DeviceScan::InclusiveSum(scratch, nbytes, ends, ends, static_cast<int>(words),
                                             work.stream()),
               "count the hits");
  };
  sum(nullptr);
  sum(work.allocate(nbytes + 1).get());
  DeviceHits hits{work.fetch(ends + words - 1)};
  if (hits.count == 0) return hits;

  hits.places = work.allocate(hits.count * sizeof(Index));
  work.launch(write_hits_kernel, words, mask, ends, words,
              reinterpret_cast<Index*>(hits.places.get()));
  work.finish();
  return hits;
}

std::shared_ptr<Byte> pick_on_device(int device, const Byte* elements, Index size,
                                     const DeviceHits& hits) {
  QueryWork work(device);
  const std::shared_ptr<Byte> out = work.allocate(hits.count * size);
  with_word_for(size, [&]<class Word>(Word /*zero*/) {
    const Index width = size / sizeof(Word);
    work.launch(pick_kernel<Word>, hits.count * width, reinterpret_cast<const Word*>(elements),
                width, reinterpret_cast<const Index*>(hits.places.get()), hits.count * width,
                reinterpret_cast<Word*>(out.get()));
  });
  work.finish();
  return out;
}

}  // namespace slab
