// Compaction in order: a bit for each element, a prefix sum over the hits of each strip, and then
// each strip that has any writes its own. The elements are read once, and the hits once more.

#include <cub/device/device_scan.cuh>

#include "cuda/query/query_launch.cuh"

namespace slab {
namespace {

// In both kernels, thread i is a lane of strip i / 32, so a warp goes through the loop as one.
__global__ void __launch_bounds__(kQueryBlockSize, 4)
    mark_hits_kernel(ScanView scan, std::uint32_t* marks, Index* counts) {
  const int lane = threadIdx.x % kWarpSize;
  for (Index i = first_element(); i < scan.strip_count * kWarpSize; i += element_stride()) {
    const std::uint32_t word = scan.mark(scan.strip(i / kWarpSize), lane);
    marks[i] = word;
    const int count = __reduce_add_sync(kWholeWarp, __popc(word));
    if (lane == 0) counts[i / kWarpSize] = count;
  }
}

// `values` may be null.
template <class Word>
__global__ void write_hits_kernel(ScanView scan, const std::uint32_t* marks, const Index* ends,
                                  HitOutputs outputs, Index* indices, Word* values) {
  const int lane = threadIdx.x % kWarpSize;
  for (Index i = first_element(); i < scan.strip_count * kWarpSize; i += element_stride()) {
    const Index number = i / kWarpSize;
    Index next = number > 0 ? ends[number - 1] : 0;
    if (next == ends[number]) continue;
    const std::uint32_t word = marks[i];
    const WarpStrip strip = scan.strip(number);
    const StridedNumbers numbers = strip.numbers(0);
    for (unsigned turns = __reduce_or_sync(kWholeWarp, word); turns != 0; turns &= turns - 1) {
      const int k = __ffs(turns) - 1;
      const bool is_hit = (word >> k & 1) != 0;
      const unsigned hits = __ballot_sync(kWholeWarp, is_hit);
      const Index place = next + __popc(hits & ((1U << lane) - 1));
      next += __popc(hits);
      if (!is_hit) continue;
      const int own = k * kWarpSize + lane;
      indices[place] = outputs.first_index + (strip.first_ordinal + own) * outputs.index_step;
      if (values != nullptr) values[place] = *reinterpret_cast<const Word*>(numbers.element(own));
    }
  }
}

void sum_in_place(QueryWork& work, Index* counts, Index count) {
  std::size_t nbytes = 0;
  const auto sum = [&](void* scratch) {
    check_cuda(cub::DeviceScan::InclusiveSum(scratch, nbytes, counts, counts,
                                             static_cast<int>(count), work.stream()),
               "count the hits");
  };
  sum(nullptr);  // That only asks for the size.
  sum(work.array<Byte>(nbytes + 1));
}

}  // namespace

DeviceHits find_on_device(const DeviceTarget& target, const ScanView& scan,
                          const HitOutputs& outputs) {
  QueryWork work(target);
  ScanView sent = scan;
  sent.steps = work.send(scan.steps, scan.step_count);
  sent.ranges = work.send(scan.ranges, scan.range_count);
  sent.operands = work.send(scan.operands, scan.range_count * scan.operand_count);
  const Index lanes = scan.strip_count * kWarpSize;
  auto* const marks = work.array<std::uint32_t>(lanes);
  auto* const ends = work.array<Index>(scan.strip_count);
  launch_over(lanes, work, mark_hits_kernel, sent, marks, ends);
  sum_in_place(work, ends, scan.strip_count);

  DeviceHits hits{work.fetch(ends + scan.strip_count - 1)};
  if (hits.count == 0) return hits;
  hits.indices = work.allocate_result(hits.count * sizeof(Index));
  hits.values = work.allocate_result(hits.count * outputs.value_size);
  with_word_for(outputs.value_size, [&]<class Word>(Word /*zero*/) {
    launch_over(lanes, work, write_hits_kernel<Word>, sent, marks, ends, outputs,
                reinterpret_cast<Index*>(hits.indices.get()),
                reinterpret_cast<Word*>(hits.values.get()));
  });
  work.finish();
  return hits;
}

}  // namespace slab
