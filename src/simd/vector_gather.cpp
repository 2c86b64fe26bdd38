#include "simd/vector_gather.hpp"

#include <algorithm>
#include <array>

// Highway compiles the rest of this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/vector_gather.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slab::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_SCALAR

Index gather_kernel(const GatherSource& /*source*/, Byte* /*out*/, Index /*count*/, Index /*size*/,
                    Swap /*swap*/) {
  return 0;
}

bool rows_kernel(const ShuffledRows& /*rows*/, Index /*size*/) {
  return false;
}

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr Index kBlock = 16;  // Byte shuffles work within blocks of this many bytes.
constexpr Index kMaxLoads = 12;

// Picks strided elements with byte shuffles: each block of output is the OR of shuffles of the
// blocks of input that it draws on. The same masks swap bytes, at no cost.
class StridePicker {
 public:
  // Rows come in runs of one kind, and preparing takes longer than picking a short row.
  static const StridePicker& prepared(Index step, Index size, Swap swap, Index count) {
    thread_local StridePicker last;
    if (last.step_ != step || last.size_ != size || last.swap_ != swap) {
      last.prepare(step, size, swap);
    }
    if (last.count_ != count) last.set_count(count);
    return last;
  }

  // Returns how many elements it can take without reading past the last, or 0 if scalar code is
  // faster.
  [[nodiscard]] Index safe_count() const { return safe_count_; }

  template <Index Loads = 1>
  void pick(const Byte* HWY_RESTRICT in, Byte* HWY_RESTRICT out, Index count) const {
    if constexpr (Loads < kMaxLoads) {
      if (loads_ > Loads) return pick<Loads + 1>(in, out, count);
    }
    const hn::Full128<Byte> d;
    const auto masks = masks_;  // A local copy can stay in registers.
    const Index advance = per_block_ * step_;
    for (const Byte* end = out + count * size_; out != end; out += kBlock) {
      auto picked = hn::Zero(d);
#pragma GCC unroll 16
      for (Index k = 0; k < Loads * kBlock; k += kBlock) {
        picked = hn::Or(
            picked, hn::TableLookupBytesOr0(hn::LoadU(d, in + k), hn::LoadU(d, masks.data() + k)));
      }
      hn::StoreU(picked, d, out);
      in += advance;
    }
  }

 private:
  void prepare(Index step, Index size, Swap swap) {
    step_ = step;
    size_ = size;
    swap_ = swap;
    count_ = 0;
    per_block_ = kBlock / size;
    loads_ = ((per_block_ - 1) * step + size + kBlock - 1) / kBlock;
    // Wider strides are left to scalar code, which needs one load for each element either way.
    pays_off_ = step > 0 && kBlock % size == 0 && loads_ <= kMaxLoads &&
                (loads_ == 1 || 4 * loads_ <= 3 * per_block_);
    if (!pays_off_) return;
    masks_.fill(0x80);  // Gives zero.
    for (Index element = 0; element < per_block_; ++element) {
      for (Index b = 0; b < size; ++b) {
        const Index from = element * step + (swap == Swap::yes ? size - 1 - b : b);
        masks_[from / kBlock * kBlock + element * size + b] = static_cast<Byte>(from % kBlock);
      }
    }
  }

  void set_count(Index count) {
    count_ = count;
    const Index spare = (count - 1) * step_ + size_ - loads_ * kBlock;
    safe_count_ = pays_off_ && spare >= 0
                      ? std::min(spare / (per_block_ * step_) + 1, count / per_block_) * per_block_
                      : 0;
  }

  Index step_ = 0;
  Index size_ = 0;
  Swap swap_ = Swap::no;
  Index count_ = 0;
  Index per_block_ = 0;
  Index loads_ = 0;
  bool pays_off_ = false;
  Index safe_count_ = 0;
  std::array<Byte, kMaxLoads * kBlock> masks_{};
};

template <Index Size>
using InterleavedTag = hn::CappedTag<std::conditional_t<Size == 8, std::uint16_t, Byte>, 64>;

// Interleaves planes of contiguous bytes into elements. Returns how many it did.
template <Index Size>
HWY_INLINE Index interleave(const Byte* HWY_RESTRICT in, Index plane, Byte* HWY_RESTRICT out,
                            Index count) {
  const InterleavedTag<Size> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  Index i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Byte* from = in + i;
    if constexpr (Size == 2) {
      hn::StoreInterleaved2(hn::LoadU(d, from), hn::LoadU(d, from + plane), d, out + 2 * i);
    } else if constexpr (Size == 4) {
      hn::StoreInterleaved4(hn::LoadU(d, from), hn::LoadU(d, from + plane),
                            hn::LoadU(d, from + 2 * plane), hn::LoadU(d, from + 3 * plane), d,
                            out + 4 * i);
    } else {
      const auto two_planes = [&](Index first) HWY_ATTR {
        const hn::Rebind<Byte, decltype(d)> half;
        const auto low = hn::PromoteTo(d, hn::LoadU(half, from + first * plane));
        const auto high = hn::PromoteTo(d, hn::LoadU(half, from + (first + 1) * plane));
        return hn::Or(low, hn::ShiftLeft<8>(high));
      };
      hn::StoreInterleaved4(two_planes(0), two_planes(2), two_planes(4), two_planes(6), d,
                            reinterpret_cast<std::uint16_t*>(out + 8 * i));
    }
  }
  return i;
}

template <Index Size>
Index unshuffle(const GatherSource& source, Byte* out, Index count) {
  if (source.step == 1) return interleave<Size>(source.data, source.byte_step, out, count);
  constexpr Index kWholeVectors = 64;
  if (count <= kWholeVectors) return 0;

  // Picks the wanted bytes of each plane into short planes, which stay in the first-level cache.
  constexpr Index kRun = 512;
  const StridePicker& picker = StridePicker::prepared(source.step, 1, Swap::no, count);
  const Index total = picker.safe_count() / kWholeVectors * kWholeVectors;
  HWY_ALIGN std::array<Byte, Size * kRun> planes;
  for (Index done = 0; done < total; done += kRun) {
    const Index run = std::min(kRun, total - done);
    for (Index b = 0; b < Size; ++b) {
      picker.pick(source.from_byte(b).element(done), planes.data() + b * kRun, run);
    }
    interleave<Size>(planes.data(), kRun, out + done * Size, run);
  }
  return total;
}

// A row's last vector overlaps the one before it, so that nothing is left for scalar code.
template <Index Size>
bool unshuffle_rows(const ShuffledRows rows) {
  constexpr Index kRowsAhead = 4;
  constexpr Index kLineNbytes = 64;
  const auto lanes = static_cast<Index>(hn::Lanes(InterleavedTag<Size>()));
  if (rows.row_size < lanes) return false;
  const Index last = rows.row_size - lanes;
  const Index ahead_nbytes = std::min(rows.row_size * Size, 16 * kLineNbytes);
  for (Index row = 0; row < rows.row_count; ++row) {
    const Byte* const from = rows.from + row * rows.from_step;
    Byte* const to = rows.to + row * rows.to_step;
    for (Index b = 0; row + kRowsAhead < rows.row_count && b < ahead_nbytes; b += kLineNbytes) {
      __builtin_prefetch(to + kRowsAhead * rows.to_step + b, 1);
    }
    if (interleave<Size>(from, rows.byte_step, to, rows.row_size) == rows.row_size) continue;
    interleave<Size>(from + last, rows.byte_step, to + last * Size, lanes);
  }
  return true;
}

bool rows_kernel(const ShuffledRows& rows, Index size) {
  switch (size) {
    case 2: return unshuffle_rows<2>(rows);
    case 4: return unshuffle_rows<4>(rows);
    case 8: return unshuffle_rows<8>(rows);
    default: return false;
  }
}

Index gather_kernel(const GatherSource& source, Byte* out, Index count, Index size, Swap swap) {
  if (source.byte_step != 1) {
    switch (size) {
      case 2: return unshuffle<2>(source, out, count);
      case 4: return unshuffle<4>(source, out, count);
      case 8: return unshuffle<8>(source, out, count);
      default: return 0;
    }
  }
  const StridePicker& picker = StridePicker::prepared(source.step, size, swap, count);
  picker.pick(source.data, out, picker.safe_count());
  return picker.safe_count();
}

#endif

}  // namespace
}  // namespace slab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slab {

HWY_EXPORT(gather_kernel);
HWY_EXPORT(rows_kernel);

bool vector_unshuffle_rows(const ShuffledRows& rows, Index size) {
  return HWY_DYNAMIC_DISPATCH(rows_kernel)(rows, size);
}

Index vector_gather(const GatherSource& source, Byte* out, Index count, Index size, Swap swap) {
  return HWY_DYNAMIC_DISPATCH(gather_kernel)(source, out, count, size, swap);
}

}  // namespace slab
#endif
