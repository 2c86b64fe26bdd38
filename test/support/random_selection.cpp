#include "support/random_selection.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace test {
namespace {

// Row-major offsets, in the order of the selection.
using Offsets = std::vector<std::uint64_t>;

struct Hyperslab {
  Extents start, stride, count, block;
};

Hyperslab random_hyperslab(Random& random, const Extents& shape) {
  Hyperslab slab;
  for (const std::uint64_t extent : shape) {
    const std::uint64_t start = random.one_in(2) ? random.skewed(extent) - 1 : 0;
    const std::uint64_t block = random.one_in(2) ? random.skewed(extent - start) : 1;
    const std::uint64_t stride = block + (random.one_in(4) ? 0 : random.skewed(extent) - 1);
    const std::uint64_t most = (extent - start - block) / stride + 1;
    slab.start.push_back(start);
    slab.block.push_back(block);
    slab.stride.push_back(stride);
    slab.count.push_back(random.one_in(3) ? random.between(1, most) : most);
  }
  return slab;
}

// Every combination of one coordinate from each list.
Offsets offsets_of(const std::vector<Extents>& lists, const Extents& shape) {
  Offsets offsets{0};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    Offsets longer;
    for (const std::uint64_t outer : offsets) {
      for (const std::uint64_t coordinate : lists[axis]) {
        longer.push_back(outer * shape[axis] + coordinate);
      }
    }
    offsets = std::move(longer);
  }
  return offsets;
}

Offsets offsets_of(const Hyperslab& slab, const Extents& shape) {
  std::vector<Extents> lists(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (std::uint64_t i = 0; i < slab.count[axis] * slab.block[axis]; ++i) {
      lists[axis].push_back(slab.start[axis] + i / slab.block[axis] * slab.stride[axis] +
                            i % slab.block[axis]);
    }
  }
  return offsets_of(lists, shape);
}

Offsets offsets_of(const ByteVector& mask) {
  Offsets offsets;
  for (std::size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) offsets.push_back(i);
  }
  return offsets;
}

Extents coordinates_of(const Offsets& offsets, const Extents& shape) {
  Extents coordinates(offsets.size() * shape.size());
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    std::uint64_t rest = offsets[i];
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      coordinates[i * shape.size() + axis] = rest % shape[axis];
    }
  }
  return coordinates;
}

void select_theirs(const TwinSpace& space, const Offsets& offsets,
                   H5S_seloper_t op = H5S_SELECT_SET) {
  if (offsets.empty()) {
    ok(H5Sselect_none(space.theirs));
  } else {
    ok(H5Sselect_elements(space.theirs, op, offsets.size(),
                          peer::Sizes(coordinates_of(offsets, space.shape))));
  }
}

// The reference is a plain mask. region_test.cpp ties the operations to libhdf5.
void select_combination(Random& random, TwinSpace& space) {
  ByteVector mask(peer::product(space.shape), 1);
  for (std::uint64_t i = 0, count = random.between(2, 9); i < count; ++i) {
    const Hyperslab slab = random_hyperslab(random, space.shape);
    const auto op = i == 0 && !random.one_in(8)
                        ? H5SLAB_SELECT_SET
                        : random.one_of({H5SLAB_SELECT_OR, H5SLAB_SELECT_OR, H5SLAB_SELECT_OR,
                                         H5SLAB_SELECT_XOR, H5SLAB_SELECT_XOR, H5SLAB_SELECT_AND,
                                         H5SLAB_SELECT_NOTB, H5SLAB_SELECT_NOTA});
    space.ours.select_hyperslab(slab.start, slab.stride, slab.count, slab.block, op);
    space.description += fmt::format(" op {} {} {} {} {}", static_cast<int>(op), slab.start,
                                     slab.stride, slab.count, slab.block);
    ByteVector other(mask.size(), 0);
    for (const std::uint64_t offset : offsets_of(slab, space.shape)) other[offset] = 1;
    for (std::size_t k = 0; k < mask.size(); ++k) {
      const bool a = mask[k] != 0;
      const bool b = other[k] != 0;
      const std::array by_op{b, a || b, a && b, a != b, a && !b, b && !a};
      mask[k] = by_op.at(op) ? 1 : 0;
    }
  }
  select_theirs(space, offsets_of(mask));
}

void select_points(Random& random, TwinSpace& space, std::uint64_t count) {
  const std::uint64_t size = peer::product(space.shape);
  for (std::uint64_t done = 0; done < count;) {
    Offsets offsets(random.one_in(2) ? count - done : random.between(1, count - done));
    for (std::uint64_t& offset : offsets) offset = random.below(size);
    const auto op = done == 0 ? H5SLAB_SELECT_SET
                              : random.one_of({H5SLAB_SELECT_APPEND, H5SLAB_SELECT_PREPEND});
    space.ours.select_points(coordinates_of(offsets, space.shape), op);
    select_theirs(space, offsets, static_cast<H5S_seloper_t>(op));
    done += offsets.size();
  }
  space.description += fmt::format(" {} points", count);
}

// With `counts`, each axis selects that many coordinates.
void select_axes(Random& random, TwinSpace& space, const Extents& counts = {}) {
  std::vector<Extents> lists(space.shape.size());
  std::vector<h5slab_axis> axes;
  for (std::size_t axis = 0; axis < lists.size(); ++axis) {
    const std::uint64_t extent = space.shape[axis];
    const std::uint64_t count = counts.empty() ? extent + 1 - random.skewed(extent) : counts[axis];
    if (random.one_in(3)) {
      for (std::uint64_t i = 0; i < count; ++i) lists[axis].push_back(random.below(extent));
      axes.push_back({0, 0, count, lists[axis].data()});
      space.description += fmt::format(" list of {}", count);
      continue;
    }
    const std::uint64_t stride = count == 1 ? 1 : random.between(1, (extent - 1) / (count - 1));
    const std::uint64_t least = random.below(extent - (count - 1) * stride);
    for (std::uint64_t i = 0; i < count; ++i) lists[axis].push_back(least + i * stride);
    const bool backwards = random.one_in(2);
    if (backwards) std::ranges::reverse(lists[axis]);
    axes.push_back({lists[axis][0], static_cast<std::int64_t>(backwards ? 0 - stride : stride),
                    count, nullptr});
    space.description += fmt::format(" {}+{}*{}", axes.back().start, axes.back().step, count);
  }
  space.ours.select_axes(axes);
  select_theirs(space, offsets_of(lists, space.shape));
}

// Factors of `count`, some of them 1.
Extents random_factors(Random& random, std::uint64_t count, std::size_t parts) {
  Extents factors(parts, 1);
  for (std::uint64_t prime = 2; count > 1; ++prime) {
    if (prime * prime > count) prime = count;
    for (; count % prime == 0; count /= prime) factors[random.below(parts)] *= prime;
  }
  return factors;
}

// Runs of random lengths with gaps between them, over a 2-D space.
TwinSpace union_of_runs(Random& random, std::uint64_t count) {
  const std::uint64_t width = random.skewed(count) + count / 100 + 2;
  TwinSpace space({2 * count / width + 200, width});
  space.ours.select_none();
  Offsets offsets;
  for (std::uint64_t row = 0; offsets.size() < count; ++row) {
    const std::uint64_t length =
        std::min(count - offsets.size(), random.between(width / 2 + 1, width));
    const std::uint64_t start = random.between(0, width - length);
    space.ours.select_hyperslab({row, start}, {}, {1, length}, {}, H5SLAB_SELECT_OR);
    for (std::uint64_t i = 0; i < length; ++i) offsets.push_back(row * width + start + i);
  }
  select_theirs(space, offsets);
  space.description += " union of runs";
  return space;
}

}  // namespace

TwinSpace::TwinSpace(const Extents& extents)
    : shape(extents),
      ours(extents),
      theirs(peer::make_space(extents)),
      description(fmt::format("{}:", extents)) {}

void TwinSpace::select_hyperslab(const Extents& start, const Extents& stride, const Extents& count,
                                 const Extents& block, h5slab_select_op op) {
  ours.select_hyperslab(start, stride, count, block, op);
  peer::select(theirs, start, stride, count, block, static_cast<H5S_seloper_t>(op));
  description += fmt::format(" start {} stride {} count {} block {}", start, stride, count, block);
}

TwinSpace random_selection(Random& random, const Extents& shape, SelectionKind kind) {
  TwinSpace space(shape);
  const std::uint64_t size = peer::product(shape);
  if (shape.empty() || size == 0) return space;
  if (kind == SelectionKind::hyperslab) {
    const Hyperslab slab = random_hyperslab(random, shape);
    space.select_hyperslab(slab.start, slab.stride, slab.count, slab.block);
  } else if (kind == SelectionKind::combination) {
    select_combination(random, space);
  } else if (kind == SelectionKind::points) {
    select_points(random, space, random.skewed(std::min<std::uint64_t>(2 * size, 40000)));
  } else if (kind == SelectionKind::axes) {
    select_axes(random, space);
  } else if (kind == SelectionKind::mask) {
    ByteVector mask = random.bytes(size);
    const std::uint64_t threshold = random.skewed(256);
    for (std::uint8_t& byte : mask) byte = byte < threshold ? byte | 2U : 0;
    space.ours.select_mask(mask);
    select_theirs(space, offsets_of(mask));
    space.description += " mask";
  }
  return space;
}

TwinSpace random_selection(Random& random, const Extents& shape) {
  using enum SelectionKind;
  // The others go to libhdf5 as points, which it is slow at.
  if (peer::product(shape) > 50000) {
    return random_selection(random, shape,
                            random.one_of({all, hyperslab, hyperslab, hyperslab, points}));
  }
  return random_selection(random, shape,
                          random.one_of({all, hyperslab, hyperslab, hyperslab, combination,
                                         combination, points, axes, axes, mask}));
}

TwinSpace random_memory_selection(Random& random, std::uint64_t count) {
  if (count == 0) {
    TwinSpace space({3});
    space.select_hyperslab({0}, {}, {0});
    return space;
  }
  const std::size_t rank = random.between(1, 3);
  const std::uint64_t kind = count > 50000 ? 0 : random.below(8);
  if (kind == 7) return union_of_runs(random, count);
  const Extents factors = random_factors(random, count, 2 * rank);
  Hyperslab slab;
  Extents shape;
  Extents sizes;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    slab.start.push_back(random.below(3));
    slab.count.push_back(factors[2 * axis]);
    slab.block.push_back(factors[2 * axis + 1]);
    slab.stride.push_back(slab.block.back() + random.below(2));
    shape.push_back(slab.start.back() + slab.count.back() * slab.stride.back());
    sizes.push_back(slab.count.back() * slab.block.back());
  }
  TwinSpace space(shape);
  if (kind == 6) {
    select_points(random, space, count);
  } else if (kind == 5) {
    select_axes(random, space, sizes);
  } else {
    space.select_hyperslab(slab.start, slab.stride, slab.count, slab.block);
  }
  return space;
}

Extents random_shape(Random& random, std::uint64_t most) {
  // At rank 32, libhdf5 crashes on points (2.2.0) and on some chunked reads (1.10.8).
  Extents shape(random.one_in(25) ? random.between(6, 31)
                                  : random.one_of({1, 1, 1, 2, 2, 2, 3, 3, 4, 5}));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const double fair =
        std::pow(static_cast<double>(most), 1.0 / static_cast<double>(shape.size() - axis));
    const auto share = static_cast<std::uint64_t>(fair);
    shape[axis] = std::min(most, random.one_in(4) ? random.skewed(2 * share)
                                                  : random.between(share / 2 + 1, share + 1));
    most /= shape[axis];
  }
  return shape;
}

}  // namespace test
