#include "engine/heap_values.hpp"

#include <algorithm>
#include <atomic>

#include "base/cpu_count.hpp"
#include "base/thread_pool.hpp"

namespace slab {
namespace {

// Consecutive elements whose items lie in one collection.
struct HeapRun {
  Address collection;
  Interval elements;
};

void mark_null(Column& column, Index i) {
  if (column.null_count++ == 0) {
    std::ranges::fill(column.validity.reset(ceil_div(column.count, 8)), 0xff);
  }
  column.validity.data()[i / 8] &= static_cast<Byte>(~(1U << (i % 8)));
}

// Sorted by collection, so that each is read once however the elements are ordered.
std::vector<HeapRun> lay_out(const Container& file, const Source& descriptors, Index item_nbytes,
                             Column& column) {
  const std::uint64_t most_nbytes = std::min<std::uint64_t>(
      try_add(file.end(), file.limits().expansion_nbytes).value_or(kMaxElements), kMaxElements);
  column.offsets.reset((column.count + 1) * sizeof(Index));
  const std::span<Index> offsets = column.offset_span();
  offsets[0] = 0;
  std::vector<HeapRun> runs;
  for (Index i = 0; i < column.count; ++i) {
    const Descriptor descriptor = Descriptor::at(descriptors.element(i), file.widths());
    offsets[i + 1] = offsets[i] + descriptor.length;
    if (descriptor.id.is_null() && column.type->type_class == TypeClass::variable_string) {
      mark_null(column, i);
    }
    if (descriptor.length == 0) continue;
    file.check_range(descriptor.id.collection, std::uint64_t{descriptor.length} * item_nbytes,
                     "variable-length data");
    if (saturating_multiply<std::uint64_t>(offsets[i + 1], item_nbytes) > most_nbytes) {
      fail(Cause::limit,
           "the elements share variable-length data, and together exceed the file's size by more "
           "than the option max_expansion_nbytes allows");
    }
    if (runs.empty() || runs.back().collection != descriptor.id.collection) {
      runs.push_back({descriptor.id.collection, {i, i}});
    }
    runs.back().elements.end = i + 1;
  }
  std::ranges::sort(runs, {}, &HeapRun::collection);
  return runs;
}

}  // namespace

Descriptor Descriptor::at(const Byte* element, Widths widths) {
  Address collection = 0;
  std::memcpy(&collection, element + 4, std::min(widths.address, sizeof collection));
  return {collection != 0 ? load<std::uint32_t>(element) : 0,
          {collection, load<std::uint32_t>(element + 4 + widths.address)}};
}

void Descriptor::check(Bytes object, Index item_nbytes) const {
  if (object.size() == std::uint64_t{length} * item_nbytes) return;
  fail(Cause::corrupt,
       "global heap collection at address {}: expected object {} to hold {} items of {} bytes, "
       "found {} bytes",
       id.collection, id.number, length, item_nbytes, object.size());
}

Buffer fetch_items(const Container& file, const Source& descriptors, Index item_nbytes, int threads,
                   Column& column) {
  const std::vector<HeapRun> runs = lay_out(file, descriptors, item_nbytes, column);
  const std::span<const Index> offsets = column.offset_span();
  Buffer items(offsets.back() * item_nbytes);

  const std::size_t worthwhile = std::min(runs.size(), (items.size() + 64 * column.count) / kMiB);
  if (threads == 0 && worthwhile > 1) threads = default_thread_count();
  threads = static_cast<int>(std::clamp<std::size_t>(worthwhile, 1, std::max(threads, 1)));
  const std::size_t share = runs.size() / (8 * threads) + 1;
  std::atomic<std::size_t> next = 0;
  run_in_parallel(threads, [&](int /*worker*/) {
    GlobalHeap heap(file);
    for (std::size_t first = 0; (first = next.fetch_add(share)) < runs.size();) {
      for (const HeapRun& run :
           std::span(runs).subspan(first, std::min(share, runs.size() - first))) {
        for (Index i = run.elements.begin; i < run.elements.end; ++i) {
          const Descriptor descriptor = Descriptor::at(descriptors.element(i), file.widths());
          if (descriptor.length == 0) continue;
          const Bytes object = heap.bytes(descriptor.id);
          descriptor.check(object, item_nbytes);
          std::ranges::copy(object, items.data() + offsets[i] * item_nbytes);
        }
      }
    }
  });
  return items;
}

}  // namespace slab
