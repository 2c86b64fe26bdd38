// The kernels of reductions. device/reduction.hpp has what each thread does.

#include "cuda/query/query_launch.cuh"
#include "device/reduction.hpp"

namespace slab {
namespace {

// So many threads have enough loads in flight for the memory's full rate.
constexpr Index kWantedThreads = 1 << 18;
constexpr Index kLeastNumbersPerThread = 16;

// Up to so many counts, each block counts in its shared memory first.
constexpr Index kMostSharedCounts = 4096;

using Count = unsigned long long;

Index choose_shares(const ReducedBox& box) {
  return std::min(groups_of(box.kept.size, kWantedThreads),
                  groups_of(kLeastNumbersPerThread, box.reduced.size));
}

// The tallies of one share lie together, so the first share's are the result in the end.
template <class Tally>
__global__ void tally_kernel(const __grid_constant__ ReducedBox box, Tally* tallies) {
  for (Index thread = first_element(); thread < box.thread_count(); thread += element_stride()) {
    const ReducedBox::Share share = box.share_of(thread);
    tallies[share.number * box.kept.size + share.output] = box.tally_of<Tally>(share);
  }
}

template <class Tally>
__global__ void merge_tallies_kernel(Tally* into, const Tally* from, Index count) {
  for (Index i = first_element(); i < count; i += element_stride()) into[i].merge(from[i]);
}

__global__ void count_bins_kernel(const __grid_constant__ ReducedBox box, const double* edges,
                                  Index bin_count, Count* counts) {
  __shared__ Count in_block[kMostSharedCounts];
  const Index all = box.kept.size * bin_count;
  const Index shared = all <= kMostSharedCounts ? all : 0;
  for (Index i = threadIdx.x; i < shared; i += blockDim.x) in_block[i] = 0;
  __syncthreads();
  for (Index thread = first_element(); thread < box.thread_count(); thread += element_stride()) {
    const ReducedBox::Share share = box.share_of(thread);
    Count* const own = (shared > 0 ? in_block : counts) + share.output * bin_count;
    // Neighbours often share a bin, and a run of them takes one atomic operation.
    Index last = 0;
    Count run = 0;
    const Index first = box.kept.offset_of(share.output);
    for (Index ordinal = share.number; ordinal < box.reduced.size; ordinal += box.bunch_step()) {
      const auto bunch = box.bunch_at<double>(first, ordinal);
      for (int k = 0; k < ReducedBox::kBunchSize; ++k) {
        const Index bin = bunch.is_kept[k] ? find_bin(edges, bin_count, bunch.numbers[k]) : -1;
        if (bin < 0) continue;
        if (bin != last) atomicAdd(own + last, run);
        run = bin != last ? 1 : run + 1;
        last = bin;
      }
    }
    atomicAdd(own + last, run);
  }
  __syncthreads();
  for (Index i = threadIdx.x; i < shared; i += blockDim.x) atomicAdd(counts + i, in_block[i]);
}

}  // namespace

void tally_on_device(const DeviceTarget& target, ReducedBox box, TallyType type,
                     MutableBytes tallies) {
  QueryWork work(target);
  box.shares = choose_shares(box);
  with_tally(type, [&](auto empty) {
    using Tally = decltype(empty);
    Tally* const all = work.array<Tally>(box.thread_count());
    launch_over(box.thread_count(), work, tally_kernel<Tally>, box, all);
    for (Index left = box.shares; left > 1; left -= left / 2) {
      const Index count = left / 2 * box.kept.size;
      launch_over(count, work, merge_tallies_kernel<Tally>, all, all + left * box.kept.size - count,
                  count);
    }
    work.copy(tallies.data(), all, tallies.size());
  });
  work.finish();
}

void count_bins_on_device(const DeviceTarget& target, ReducedBox box, std::span<const double> edges,
                          std::span<Index> counts) {
  QueryWork work(target);
  box.shares = choose_shares(box);
  Count* const on_device = work.array<Count>(std::ssize(counts));
  check_cuda(cudaMemsetAsync(on_device, 0, counts.size_bytes(), work.stream()), "clear the bins");
  launch_over(box.thread_count(), work, count_bins_kernel, box, work.send(edges),
              std::ssize(edges) - 1, on_device);
  work.copy(counts.data(), on_device, counts.size_bytes());
  work.finish();
}

}  // namespace slab
