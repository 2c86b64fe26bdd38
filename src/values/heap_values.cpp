#include "values/heap_values.hpp"

#include <algorithm>
#include <variant>

#include "base/parallel.hpp"

namespace slab {
namespace {

// This is a multiple of 8, so that no two threads share a byte of the validity.
constexpr Index kElementsPerLayoutBlock = 32768;

// This is about what an element costs beside its items, in bytes copied.
constexpr std::uint64_t kCostPerDescriptor = 64;

int count_heap_threads(std::uint64_t cost, std::size_t tasks, int most) {
  return threads_for(cost / 8, tasks, most);  // A thread gets at least 1 MiB.
}

}  // namespace

struct HeapItems::Block {
  std::vector<Run> runs;
  Index null_count = 0;
  Index first_item = 0;
};

void HeapDescriptor::check(Bytes object, Index item_nbytes) const {
  if (object.size() == std::uint64_t{length} * item_nbytes) return;
  fail(Cause::corrupt,
       "global heap collection at address {}: expected object {} to hold {} items of {} bytes, "
       "found {} bytes",
       id.collection, id.number, length, item_nbytes, object.size());
}

// Each block counts its offsets from 0 at first.
HeapItems::HeapItems(const Container& file, const GatherSource& descriptors, Index item_nbytes,
                     int threads, Column& column)
    : file_(file), descriptors_(descriptors), item_nbytes_(item_nbytes), threads_(threads) {
  column.offsets.reset((column.count + 1) * sizeof(Index));
  offsets_ = column.offset_span();
  offsets_[0] = 0;
  if (column.type->type_class == TypeClass::variable_string) {
    std::ranges::fill(column.validity.reset(ceil_div(column.count, 8)), 0xff);
  }
  std::vector<Block> blocks(ceil_div(column.count, kElementsPerLayoutBlock));
  const auto elements_of = [&](std::size_t block) {
    const Index first = static_cast<Index>(block) * kElementsPerLayoutBlock;
    return Interval{first, std::min(first + kElementsPerLayoutBlock, column.count)};
  };
  const auto for_each_block = [&](const auto& work) {
    for_each_task<std::monostate>(
        blocks.size(),
        count_heap_threads(kCostPerDescriptor * column.count, blocks.size(), threads),
        [&](std::size_t k, std::monostate) { work(elements_of(k), blocks[k]); });
  };
  for_each_block([&](Interval elements, Block& block) { lay_out(elements, block, column); });

  const std::uint64_t most_nbytes = std::min<std::uint64_t>(
      try_add(file.end(), file.limits().expansion_nbytes).value_or(kMaxElements), kMaxElements);
  Index items = 0;
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    blocks[k].first_item = std::exchange(items, items + offsets_[elements_of(k).end]);
    if (saturating_multiply<std::uint64_t>(items, item_nbytes) > most_nbytes) {
      fail(Cause::limit,
           "the elements share variable-length data, and together exceed the file's size by more "
           "than the option max_expansion_nbytes allows");
    }
    column.null_count += blocks[k].null_count;
    runs_.insert(runs_.end(), blocks[k].runs.begin(), blocks[k].runs.end());
    blocks[k].runs = {};
  }
  if (column.null_count == 0) column.validity = Buffer();
  for_each_block([&](Interval elements, const Block& block) {
    for (Index& end : offsets_.subspan(elements.begin + 1, elements.size())) {
      end += block.first_item;
    }
  });
}

void HeapItems::lay_out(Interval elements, Block& block, Column& column) const {
  Index items = 0;
  for (Index i = elements.begin; i < elements.end; ++i) {
    const HeapDescriptor descriptor = HeapDescriptor::at(descriptors_.element(i), file_.widths());
    offsets_[i + 1] = items += descriptor.length;
    if (descriptor.id.is_null() && column.validity.size() > 0) {
      ++block.null_count;
      column.validity.data()[i / 8] &= static_cast<Byte>(~(1U << (i % 8)));
    }
    if (descriptor.length == 0) continue;
    file_.check_range(descriptor.id.collection, std::uint64_t{descriptor.length} * item_nbytes_,
                      "variable-length data");
    if (block.runs.empty() || block.runs.back().collection != descriptor.id.collection) {
      block.runs.push_back({descriptor.id.collection, {i, i}});
    }
    block.runs.back().elements.end = i + 1;
  }
}

void HeapItems::copy(std::span<const Run> runs, Index first, Byte* out, GlobalHeap& heap) const {
  for (const Run& run : runs) {
    for (Index i = run.elements.begin; i < run.elements.end; ++i) {
      const HeapDescriptor descriptor = HeapDescriptor::at(descriptors_.element(i), file_.widths());
      if (descriptor.length == 0) continue;
      const Bytes object = heap.bytes(descriptor.id);
      descriptor.check(object, item_nbytes_);
      std::ranges::copy(object, out + (offsets_[i] - first) * item_nbytes_);
    }
  }
}

Buffer HeapItems::fetch_all() {
  std::ranges::sort(runs_, {}, &Run::collection);
  Buffer items(item_count() * item_nbytes_);
  const int threads = file_.source().profile().is_remote()
                          ? threads_for_requests(runs_.size(), threads_)
                          : count_heap_threads(items.size() + kCostPerDescriptor * offsets_.size(),
                                               runs_.size(), threads_);
  const std::size_t share = runs_.size() / (8 * threads) + 1;
  for_each_task<std::optional<GlobalHeap>>(
      ceil_div(runs_.size(), share), threads, [&](std::size_t k, std::optional<GlobalHeap>& heap) {
        const std::span<const Run> rest = std::span(runs_).subspan(k * share);
        copy(rest.first(std::min(share, rest.size())), 0, items.data(),
             heap ? *heap : heap.emplace(file_));
      });
  return items;
}

std::optional<std::vector<HeapItems::Part>> HeapItems::cut(std::size_t max_nbytes) const {
  // A collection has at least 4 KiB, so visits that give less than this are mostly repeats.
  const std::size_t most_visits = item_count() * item_nbytes_ / kKiB + 1;
  std::vector<Address> visits;
  std::vector<Part> parts;
  auto run = runs_.begin();
  for (Index first = 0; offsets_[first] < item_count();) {
    const Index end =
        std::ranges::upper_bound(offsets_,
                                 offsets_[first] + static_cast<Index>(max_nbytes) / item_nbytes_) -
        offsets_.begin() - 1;
    if (offsets_[end] == offsets_[first]) return std::nullopt;
    Part& part = parts.emplace_back(Part{offsets_.subspan(first, end - first + 1), {}});
    for (; run != runs_.end() && run->elements.begin < end; ++run) {
      part.runs.push_back(
          {run->collection,
           {std::max(run->elements.begin, first), std::min(run->elements.end, end)}});
      if (run->elements.end > end) break;
    }
    std::ranges::sort(part.runs, {}, &Run::collection);
    for (const Run& own : part.runs) {
      if (&own == part.runs.data() || own.collection != visits.back()) {
        visits.push_back(own.collection);
      }
    }
    if (visits.size() > most_visits) return std::nullopt;
    first = end;
  }
  std::ranges::sort(visits);
  const std::size_t repeats = std::ranges::unique(visits).size();
  if (2 * repeats > visits.size() + parts.size()) return std::nullopt;
  return parts;
}

void HeapItems::fetch(const Part& part, Byte* out) const {
  GlobalHeap heap(file_);
  copy(part.runs, part.offsets.front(), out, heap);
}

}  // namespace slab
