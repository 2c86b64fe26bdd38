#include "query/where/written_rows.hpp"

#include <algorithm>

#include "query/sparse_chunks.hpp"
#include "query/where/scan.hpp"
#include "select/region_algebra.hpp"
#include "select/selection_part.hpp"

namespace slab {
namespace {

// Scanning so few elements takes no longer than looking into the matter.
constexpr Index kLeastSparseElements = 4096;

// A selection counts as sparse unless this many samples have been written.
constexpr int kDenseSampleCount = 4;

// A dataset that has a say in the verdicts: an operand's, or its validity mask.
struct Witness {
  const Dataset* dataset;
  Index rows_per_element;

  bool operator==(const Witness&) const = default;
};

std::vector<Witness> witnesses_of(const TableAccess& now, const Predicate& predicate) {
  std::vector<Witness> all;
  const auto add = [&](const Witness& witness) {
    if (std::ranges::count(all, witness) == 0) all.push_back(witness);
  };
  for (const Operand& operand : predicate.operands()) {
    add({&now[operand.dataset], 1});
    if (operand.mask != nullptr) add({&now.mask(*operand.mask), 8});
  }
  return all;
}

// A mask's fill value stands for eight rows, which it may tell apart.
bool treats_unwritten_rows_alike(const Witness& witness) {
  const auto is_uniform = [](Byte bits) { return bits == 0 || bits == 0xFF; };
  return witness.rows_per_element == 1 ||
         std::ranges::all_of(witness.dataset->header().fill.bytes, is_uniform);
}

// Returns how many of the table's elements a chunk covers along each axis.
Shape reach_of_chunk(const Witness& witness) {
  Shape reach = witness.dataset->header().chunk_shape;
  reach[0] = std::min(reach[0], kMaxElements / witness.rows_per_element) * witness.rows_per_element;
  return reach;
}

bool is_unwritten_at(std::span<const Witness> witnesses, const Shape& element) {
  return std::ranges::all_of(witnesses, [&](const Witness& witness) {
    const Dataset& dataset = *witness.dataset;
    Shape chunk = reach_of_chunk(witness);
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      chunk[axis] = element[axis] / chunk[axis];
    }
    return in_context([&] { return dataset.name_in_messages(); },
                      [&] {
                        const auto index =
                            open_chunk_index(dataset.file().container(), dataset.header());
                        return dataset.is_unwritten(*index, chunk);
                      });
  });
}

// Returns a selected element that has not been written, or none if much of the selection has.
std::optional<Shape> sample_unwritten(std::span<const Witness> witnesses, const Space& space) {
  const Index count = space.selected_count();
  std::optional<Shape> unwritten;
  for (int sample = 0, written = 0; sample < kSparsenessSamples; ++sample) {
    const Index ordinal = sampled_number(sample, count);
    const Shape element = selected_element(space.selection(), space.shape(), ordinal);
    if (is_unwritten_at(witnesses, element)) {
      unwritten = element;
    } else if (++written == kDenseSampleCount) {
      return std::nullopt;
    }
  }
  return unwritten;
}

bool is_hit(const TableAccess& now, const Predicate& predicate, const Shape& element) {
  Product only;
  for (const Index coordinate : element) only.axes.emplace_back(Slice::range(coordinate, 1));
  Space space(now.extent());
  space.select(std::move(only));
  const std::vector<std::shared_ptr<const MinMaxIndex>> no_indexes(predicate.operands().size());
  const ReadOptions options{.threads = 1, .progress = {}};
  return scan({now, predicate, no_indexes, space}, options, nullptr).hits > 0;
}

// The chunks ascend, and are numbered in row-major order. There are `counts` of them on each axis.
RegionPtr region_of_chunks(std::span<const Index> chunks, Coordinates counts, Coordinates reach,
                           Coordinates shape) {
  if (counts.empty()) return Region::point();
  const Index per_step = element_count(counts.subspan(1));
  RegionBuilder builder;
  while (!chunks.empty()) {
    const Index step = chunks[0] / per_step;
    const std::size_t count =
        std::ranges::lower_bound(chunks, (step + 1) * per_step) - chunks.begin();
    const Index place = step % counts[0];
    if (place < ceil_div(shape[0], reach[0])) {
      const Index first = place * reach[0];
      const RegionPtr inner = region_of_chunks(chunks.first(count), counts.subspan(1),
                                               reach.subspan(1), shape.subspan(1));
      const Index length = std::min(reach[0], shape[0] - first);
      if (inner != nullptr) builder.add({first, first + length}, inner);
    }
    chunks = chunks.subspan(count);
  }
  return std::move(builder).finish();
}

// Returns what the written chunks cover of a table of this shape. Fails as list_written_chunks()
// does.
RegionPtr written_region(const Witness& witness, Coordinates shape, Index tile_count) {
  const Shape counts = witness.dataset->header().chunk_counts();
  std::vector<Index> chunks;
  list_written_chunks(*witness.dataset, tile_count, [&](Coordinates chunk) {
    Index number = 0;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      number = number * counts[axis] + chunk[axis];
    }
    chunks.push_back(number);
  });
  std::ranges::sort(chunks);
  return region_of_chunks(chunks, counts, reach_of_chunk(witness), shape);
}

RegionPtr region_of_product(std::span<const AxisSelection> axes) {
  if (axes.empty()) return Region::point();
  const RegionPtr inner = region_of_product(axes.subspan(1));
  RegionBuilder builder;
  if (const auto* slice = std::get_if<Slice>(axes.data())) {
    builder.begin_period(slice->start);
    builder.add({slice->start, slice->start + slice->block}, inner);
    builder.end_period(slice->stride, slice->count);
  } else {
    for (const Index at : std::get<IndexList>(axes[0])) builder.add({at, at + 1}, inner);
  }
  return std::move(builder).finish();
}

Space written_part(std::span<const Witness> witnesses, const Space& space) {
  const Selection& selection = space.selection();
  Index tile_count = 0;
  for (const Witness& witness : witnesses) {
    if (witness.rows_per_element > 1) continue;
    const Grid grid = grid_for_reading(witness.dataset->header());
    tile_count = std::max(tile_count, make_plan(selection, space.shape(), grid)->piece_bound());
  }
  RegionPtr written;
  for (const Witness& witness : witnesses) {
    const RegionPtr own =
        in_context([&] { return witness.dataset->name_in_messages(); },
                   [&] { return written_region(witness, space.shape(), tile_count); });
    written = combine(written, SetOp::either, own);
  }
  const auto* product = std::get_if<Product>(&selection);
  written = combine(
      written, SetOp::both,
      product != nullptr ? region_of_product(product->axes) : std::get<RegionPtr>(selection));
  Space part(space.extent());
  part.select(written != nullptr ? Selection(written) : Selection(Nothing{}));
  return part;
}

}  // namespace

std::optional<SparseSelection> part_if_sparse(const TableAccess& now, const Predicate& predicate,
                                              const Space& space, HitsAre use) try {
  // Points were named one by one, so they may be visited that way.
  if (space.selected_count() < kLeastSparseElements ||
      std::holds_alternative<Points>(space.selection())) {
    return std::nullopt;
  }
  const std::vector<Witness> witnesses = witnesses_of(now, predicate);
  if (!std::ranges::all_of(witnesses, treats_unwritten_rows_alike)) return std::nullopt;
  const std::optional<Shape> element = sample_unwritten(witnesses, space);
  if (!element) return std::nullopt;
  const bool others_are_hits = is_hit(now, predicate, *element);
  if (others_are_hits && use == HitsAre::listed) return std::nullopt;
  // The writer of a live file may have come to that very element in the meantime.
  if (!is_unwritten_at(witnesses, *element)) return std::nullopt;
  return SparseSelection{written_part(witnesses, space), others_are_hits};
} catch (const Error& error) {
  if (error.is_transient()) throw;
  // A failure may concern a chunk that is not selected. If it is, the scan will meet it and say so.
  return std::nullopt;
}

std::uint64_t count_changes(const TableAccess& now, const Predicate& predicate) {
  std::uint64_t count = 0;
  for (const Witness& witness : witnesses_of(now, predicate)) {
    const File& file = witness.dataset->file();
    count += file.snapshot().version();
    if (file.writer() != nullptr) count += file.writer()->write_call_count();
  }
  return count;
}

}  // namespace slab
