#include "query/where/tiling.hpp"

#include <algorithm>

namespace slab {

Tiling::Tiling(const DatasetHeader& header)
    : shape_(header.extent.shape), grid_(grid_for_reading(header)) {
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    counts_.push_back(grid_[axis].tile_at(shape_[axis] - 1) + 1);
  }
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    line_size_ *= grid_[axis].chunk_extent;
    if (grid_[axis].chunk_extent != shape_[axis]) break;
  }
}

Tiling::Tile Tiling::tile(Index number) const {
  Tile result{{}, {0, 1}, {0, 0}};
  for (std::size_t axis = 0; const Index place : coordinates_at(number, counts_)) {
    const GridAxis::Tile own = grid_[axis].tile(place);
    const Index count = std::min(own.range.end, shape_[axis]) - own.range.begin;
    const Index step = grid_[axis++].chunk_step;
    result.chunk.push_back(own.chunk);
    result.inside.shift({(own.range.begin - own.chunk_start) * step, 0});
    result.inside.add({count, step, 0, nullptr});
  }
  result.stretch = result.inside.pattern().chunk_extent();
  return result;
}

Shape Tiling::element_at(Coordinates chunk, Index offset) const {
  Shape element;
  for (const GridAxis& axis : grid_.axes()) {
    element.push_back(chunk[element.size()] * axis.chunk_extent + offset / axis.chunk_step);
    offset %= axis.chunk_step;
  }
  return element;
}

Index Tiling::tile_at(Coordinates chunk, Index offset) const {
  Index number = 0;
  for (std::size_t axis = 0; const Index coordinate : element_at(chunk, offset)) {
    number = number * counts_[axis] + grid_[axis].tile_at(coordinate);
    ++axis;
  }
  return number;
}

Tiling::Line Tiling::line_at(Coordinates chunk, Index offset) const {
  Index flat = 0;
  for (std::size_t axis = 0; const Index coordinate : element_at(chunk, offset)) {
    flat = flat * shape_[axis++] + coordinate;
  }
  return {(offset / line_size_ + 1) * line_size_, flat - offset};
}

void for_each_chunk_run(const Pattern& pattern, FunctionRef<void(Interval)> visit) {
  const Index first = pattern.chunk_offset;
  if (pattern.loops.empty()) return visit({first, first + 1});
  const Loop& outer = pattern.loops[0];
  if (pattern.loops.size() > 1) {
    for (Index i = 0; i < outer.count; ++i) for_each_chunk_run(pattern.inner(i), visit);
  } else if (outer.pairs == nullptr && outer.chunk_step == 1) {
    visit({first, first + outer.count});
  } else {
    for (Index i = 0; i < outer.count; ++i) {
      visit({first + outer.at(i).chunk, first + outer.at(i).chunk + 1});
    }
  }
}

}  // namespace slab
