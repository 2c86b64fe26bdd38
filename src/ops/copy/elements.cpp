#include "ops/copy/elements.hpp"

#include <algorithm>
#include <array>

#include "ops/blocks.hpp"
#include "ops/turns.hpp"
#include "write/write.hpp"

namespace slab {
namespace {

bool are_stored_alike(const Dataset& a, const Dataset& b) {
  const auto are_same = [](const Filter& x, const Filter& y) {
    return x.id == y.id && x.parameters == y.parameters;
  };
  return !chunk_shape_of(a).empty() && chunk_shape_of(a) == chunk_shape_of(b) &&
         std::ranges::equal(a.header().pipeline.filters(), b.header().pipeline.filters(), are_same);
}

// Asks for many chunks at once, and so visits them in no particular order.
void for_each_stored_chunk(
    const Dataset& dataset,
    FunctionRef<void(Coordinates, const ChunkLocation&, RangeFiller)> visit) {
  constexpr std::size_t kChunksAtOnce = 4096;
  const Container& file = dataset.file().container();
  const std::size_t rank = chunk_shape_of(dataset).size();
  std::vector<Index> chunks;
  std::vector<ChunkLocation> locations;
  std::vector<ByteRange> ranges;
  const auto visit_collected = [&] {
    file.source().read_many(ranges, [&](std::size_t i, RangeFiller fill) {
      visit(Coordinates(chunks).subspan(i * rank, rank), locations[i], fill);
    });
    chunks.clear();
    locations.clear();
    ranges.clear();
  };
  dataset.for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
    if (!location.is_written()) return;
    const std::uint64_t offset = file.superblock().offset + location.address;
    chunks.insert(chunks.end(), chunk.begin(), chunk.end());
    locations.push_back(location);
    ranges.push_back({offset, offset + location.nbytes});
    if (ranges.size() == kChunksAtOnce) visit_collected();
  });
  visit_collected();
}

// This needs no plugin, and a lossy filter loses nothing more.
void copy_stored_chunks(const Dataset& from, const Dataset& to, const ElementCopyOptions& options) {
  const Shape& chunk_shape = chunk_shape_of(from);
  Buffer stored;
  std::uint32_t skipped_filters = 0;
  const auto fetch = [&](const ChunkLocation& location) {
    const Container& file = from.file().container();
    file.source().read(file.superblock().offset + location.address, stored.reset(location.nbytes));
    skipped_filters = location.skipped_filters & from.header().pipeline.mask_of_all();
  };
  const auto store = [&](Coordinates chunk) {
    std::array<std::uint64_t, kMaxRank> start{};
    std::ranges::transform(chunk, chunk_shape, start.begin(), std::multiplies());
    changing(to.object(), [&] {
      write_stored_chunk(to.object(), {start.data(), chunk.size()}, skipped_filters,
                         stored.bytes());
    });
    options.on_copied(element_count(chunk_shape));
  };
  if (from.file().writer() == nullptr) {
    return for_each_stored_chunk(
        from, [&](Coordinates chunk, const ChunkLocation& location, RangeFiller fill) {
          fill(stored.reset(location.nbytes));
          skipped_filters = location.skipped_filters & from.header().pipeline.mask_of_all();
          store(chunk);
        });
  }

  // The source's turn cannot last through a write, and its chunks may move between two turns.
  std::vector<Index> chunks;
  for_each_written_chunk(*DatasetAccess(from, DatasetAccess::Chunks::stored, Purpose::read_object),
                         [&](Coordinates chunk, const ChunkLocation& /*location*/) {
                           chunks.insert(chunks.end(), chunk.begin(), chunk.end());
                         });
  for (std::size_t at = 0; at < chunks.size(); at += chunk_shape.size()) {
    const Coordinates chunk(&chunks[at], chunk_shape.size());
    {
      const DatasetAccess now(from, DatasetAccess::Chunks::stored, Purpose::read_object);
      const ChunkLocation location =
          now->locate(*open_chunk_index(now->file().container(), now->header()), chunk);
      if (!location.is_written()) continue;
      fetch(location);
    }
    store(chunk);
  }
}

}  // namespace

void copy_elements(const Dataset& from, const Dataset& to, const ElementCopyOptions& options) {
  if (to.header().is_virtual() || !to.header().external_segments.empty()) return;
  const Datatype& type = *from.header().type;
  const bool has_addresses = type.has_variable_part() || type.has_references();
  if (!has_addresses && are_stored_alike(from, to)) return copy_stored_chunks(from, to, options);

  WorkOptions work;
  work.threads = options.threads;
  work.memory_nbytes = std::max<std::size_t>(options.memory_nbytes / 2, 1);
  // Whole chunks of the copy come first, or one might be encoded more than once.
  const BlockOptions sizes{.chunk_shape = chunk_shape_of(to),
                           .other_chunk_shape = chunk_shape_of(from),
                           .element_nbytes = assumed_nbytes(type),
                           .max_nbytes = work.memory_nbytes};
  BlockReader reader(from, options.threads, std::min(sizes.nbytes, sizes.max_nbytes));
  const Object& target = to.object();
  const auto put = [&](const Space& part, const Column& values) {
    changing(target, [&] { write_values(target, values, &part, work); });
  };
  BlockGrid(to.header().extent, sizes).for_each(std::array{&from}, [&](const Space& block) {
    if (!has_addresses) {
      const Bytes elements = reader.read_elements(block);
      changing(target, [&] { write(target, {type, nullptr, elements}, &block, work); });
      return options.on_copied(block.selected_count());
    }
    reader.read_columns(block, [&](const Space& part, const Column& values) {
      if (type.has_references()) {
        Column translated = values.copy();
        options.translate(translated);
        put(part, translated);
      } else {
        put(part, values);
      }
      options.on_copied(values.count);
    });
  });
}

}  // namespace slab
