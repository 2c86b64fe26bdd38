#include "read/copy_nest.hpp"

#include <algorithm>

#include "simd/vector_gather.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

// A row shorter than this costs more to start than to copy.
constexpr Index kShortRow = 12;

// A chunk's rows land far apart, and each is too short for the processor to see it coming.
constexpr Index kRowsAhead = 4;
constexpr std::ptrdiff_t kLineNbytes = 64;

std::ptrdiff_t prefetched_nbytes(const CopyLoop& row) {
  constexpr std::ptrdiff_t kMostNbytes = 16 * kLineNbytes;
  const bool is_dense = row.to_pairs == nullptr && row.to_step > 0 && row.to_step <= kLineNbytes;
  return is_dense ? std::min(row.count * row.to_step + kLineNbytes - 1, kMostNbytes) : 0;
}

// Calls copy_row(source, target, count) for `row` at every turn of the `outer` loops.
template <class CopyRow>
void for_each_row(std::span<const CopyLoop> outer, const CopyLoop& row, const Byte* from,
                  std::ptrdiff_t byte_step, Byte* to, const CopyRow& copy_row) {
  if (outer.empty()) {
    return copy_row({from, row.from_step, byte_step, row.from_pairs},
                    {to, row.to_step, row.to_pairs}, row.count);
  }
  const CopyLoop& loop = outer[0];
  const std::ptrdiff_t ahead_nbytes = outer.size() == 1 ? prefetched_nbytes(row) : 0;
  for (Index i = 0; i < loop.count; ++i) {
    if (i + kRowsAhead < loop.count) {
      const Byte* later = to + loop.to_offset(i + kRowsAhead);
      for (std::ptrdiff_t b = 0; b < ahead_nbytes; b += kLineNbytes)
        __builtin_prefetch(later + b, 1);
    }
    for_each_row(outer.subspan(1), row, from + loop.from_offset(i), byte_step,
                 to + loop.to_offset(i), copy_row);
  }
}

// Requires two loops or more, of which the last is contiguous on both sides and the one before is
// not listed. Returns false, and does nothing, if there is no vector code for the rows.
bool unshuffle_rows(std::span<const CopyLoop> loops, const Byte* from, std::ptrdiff_t byte_step,
                    Byte* to) {
  const CopyLoop& outer = loops[0];
  if (loops.size() == 2) {
    return vector_unshuffle_rows(
        {from, outer.from_step, byte_step, to, outer.to_step, outer.count, loops[1].count},
        loops[1].to_step);
  }
  for (Index i = 0; i < outer.count; ++i) {
    if (!unshuffle_rows(loops.subspan(1), from + outer.from_offset(i), byte_step,
                        to + outer.to_offset(i))) {
      return false;
    }
  }
  return true;
}

bool is_listed(const CopyLoop& loop) {
  return loop.from_pairs != nullptr || loop.to_pairs != nullptr;
}

}  // namespace

CopyNest CopyNest::packing(Index size) const {
  CopyNest nest = *this;
  nest.to_offset = 0;
  for (std::size_t k = loops.size(); k-- > 0; size *= loops[k].count) {
    nest.loops[k].to_step = size;
    nest.loops[k].to_pairs = nullptr;
  }
  return nest;
}

CopyNest CopyNest::unpacking(Index size) const {
  CopyNest nest = *this;
  nest.from_offset = 0;
  nest.byte_step = 1;
  for (std::size_t k = loops.size(); k-- > 0; size *= loops[k].count) {
    nest.loops[k].from_step = size;
    nest.loops[k].from_pairs = nullptr;
  }
  return nest;
}

bool CopyNest::fills_one_run(Index size) const {
  for (std::size_t k = loops.size(); k-- > 0; size *= loops[k].count) {
    if (loops[k].to_pairs != nullptr || loops[k].to_step != size) return false;
  }
  return true;
}

void CopyNest::run(const Byte* from, Byte* to, const Conversion& conversion) const {
  from += from_offset;
  to += to_offset;
  const auto convert = [&](const GatherSource& source, const GatherTarget& target, Index count) {
    conversion.apply(source, target, count);
  };
  const std::size_t depth = loops.size();
  if (depth <= 1) {
    const CopyLoop row = depth == 1 ? loops[0] : CopyLoop{1, 0, 0, nullptr, nullptr};
    return for_each_row({}, row, from, byte_step, to, convert);
  }

  // A row that is contiguous on both sides is one wide element of the loop around it.
  const CopyLoop& row = loops.back();
  const Index size = conversion.to_size();
  const bool fills_row = conversion.is_copy() && row.to_step == size && !is_listed(row);
  if (fills_row && byte_step == 1 && row.from_step == size) {
    return for_each_row({loops.data(), depth - 2}, loops[depth - 2], from, 1, to,
                        [&](const GatherSource& source, const GatherTarget& target, Index count) {
                          gather(source, target, count, row.count * size);
                        });
  }

  if (fills_row && row.from_step == 1 && !is_listed(loops[depth - 2]) &&
      unshuffle_rows(loops, from, byte_step, to)) {
    return;
  }

  // In place of a short row, the nearest longer loop goes innermost.
  FixedVector<CopyLoop, kMaxLoops> order = loops;
  for (std::size_t k = depth - 1; k-- > 0 && order.back().count < kShortRow;) {
    if (order[k].count > order.back().count) std::swap(order[k], order.back());
  }
  for_each_row({order.data(), depth - 1}, order.back(), from, byte_step, to, convert);
}

}  // namespace slab
