// A k-way merge with no dependence between rows: a row's place in the result is the number of rows
// that precede it, which a binary search finds in each other input.

#include "cuda/query/query_launch.cuh"

namespace slab {
namespace {

// A DeviceRuns whose lists have been sent to the device.
struct RunsView {
  RunsView(QueryWork& work, const DeviceRuns& runs)
      : keys(work.send(runs.keys)),
        columns(work.send(runs.columns)),
        starts(work.send(runs.starts)),
        key_count(std::ssize(runs.keys)),
        input_count(std::ssize(runs.starts) - 1),
        row_count(runs.starts.back()) {}

  __device__ SourceRow locate(Index row) const {
    Index source = 0;
    while (starts[source + 1] <= row) ++source;
    return {source, row - starts[source]};
  }

  // Of equal rows, the earlier input's comes first.
  __device__ bool is_before(SourceRow a, SourceRow b) const {
    for (Index k = 0; k < key_count; ++k) {
      const SplitNumber x =
          SplitNumber::at(keys[k].scalar, columns[a.source * key_count + k], a.row);
      const SplitNumber y =
          SplitNumber::at(keys[k].scalar, columns[b.source * key_count + k], b.row);
      if (isnan(x.nearest) != isnan(y.nearest)) return isnan(y.nearest);
      if (x < y || y < x) return (x < y) != keys[k].is_descending;
    }
    return a.source < b.source;
  }

  const DeviceKey* keys;
  const Byte* const* columns;
  const Index* starts;
  Index key_count;
  Index input_count;
  Index row_count;
};

__global__ void find_disorder_kernel(RunsView runs, unsigned long long* first) {
  for (Index i = first_element(); i < runs.row_count; i += element_stride()) {
    const SourceRow own = runs.locate(i);
    if (own.row > 0 && runs.is_before(own, {own.source, own.row - 1})) atomicMin(first, i);
  }
}

__global__ void place_rows_kernel(RunsView runs, SourceRow* out) {
  for (Index i = first_element(); i < runs.row_count; i += element_stride()) {
    const SourceRow own = runs.locate(i);
    Index place = own.row;
    for (Index other = 0; other < runs.input_count; ++other) {
      Index low = 0;
      for (Index high = other == own.source ? 0 : runs.starts[other + 1] - runs.starts[other];
           low < high;) {
        const Index middle = low + (high - low) / 2;
        if (runs.is_before({other, middle}, own)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      place += low;
    }
    out[place] = own;
  }
}

template <class Word>
__global__ void take_kernel(const DeviceSource* sources, Index width, const SourceRow* rows,
                            Index total, Word* out) {
  for (Index i = first_element(); i < total; i += element_stride()) {
    const SourceRow from = rows[i / width];
    const DeviceSource source = sources[from.source];
    out[i] = reinterpret_cast<const Word*>(
        source.data)[(source.is_repeated ? 0 : from.row * width) + i % width];
  }
}

__global__ void mask_kernel(const DeviceSource* sources, const SourceRow* rows, Index count,
                            std::uint32_t* mask) {
  const int lane = threadIdx.x % kWarpSize;
  for (Index i = first_element(); i - lane < count; i += element_stride()) {
    const std::uint32_t bits =
        __ballot_sync(kWholeWarp, i < count && !sources[rows[i].source].is_repeated);
    if (lane == 0) mask[i / kWarpSize] = bits;
  }
}

}  // namespace

std::optional<Index> find_disorder_on_device(const DeviceTarget& target, const DeviceRuns& runs) {
  QueryWork work(target);
  const unsigned long long none = runs.starts.back();
  auto* const first = work.send(&none, 1);
  launch_over(runs.starts.back(), work, find_disorder_kernel, RunsView(work, runs), first);
  const unsigned long long found = work.fetch(first);
  return found < none ? std::optional<Index>(found) : std::nullopt;
}

std::shared_ptr<Byte> merge_on_device(const DeviceTarget& target, const DeviceRuns& runs) {
  QueryWork work(target);
  const std::shared_ptr<Byte> rows = work.allocate_result(runs.starts.back() * sizeof(SourceRow));
  launch_over(runs.starts.back(), work, place_rows_kernel, RunsView(work, runs),
              reinterpret_cast<SourceRow*>(rows.get()));
  work.finish();
  return rows;
}

std::shared_ptr<Byte> take_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, Index size,
                                     const Byte* rows, Index count) {
  QueryWork work(target);
  const std::shared_ptr<Byte> out = work.allocate_result(count * size);
  with_word_for(size, [&]<class Word>(Word /*zero*/) {
    const Index width = size / sizeof(Word);
    launch_over(count * width, work, take_kernel<Word>, work.send(sources), width,
                reinterpret_cast<const SourceRow*>(rows), count * width,
                reinterpret_cast<Word*>(out.get()));
  });
  work.finish();
  return out;
}

std::shared_ptr<Byte> mask_on_device(const DeviceTarget& target,
                                     std::span<const DeviceSource> sources, const Byte* rows,
                                     Index count) {
  QueryWork work(target);
  const std::shared_ptr<Byte> mask =
      work.allocate_result(groups_of(kWarpSize, count) * sizeof(std::uint32_t));
  launch_over(count, work, mask_kernel, work.send(sources),
              reinterpret_cast<const SourceRow*>(rows), count,
              reinterpret_cast<std::uint32_t*>(mask.get()));
  work.finish();
  return mask;
}

}  // namespace slab
