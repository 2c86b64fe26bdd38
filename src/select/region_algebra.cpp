#include "select/region_algebra.hpp"

#include <limits>
#include <map>
#include <numeric>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

constexpr Index kNever = std::numeric_limits<Index>::max();

bool keeps(SetOp op, bool in_a, bool in_b) {
  const unsigned row = (in_a ? 1U : 0U) + (in_b ? 2U : 0U);
  return row != 0 && ((static_cast<unsigned>(op) >> (row - 1)) & 1U) != 0;
}

// Walks the first axis of a region.
class AxisWalker {
 public:
  // A lookahead says what the region selects from a coordinate on, and for how long.
  struct Lookahead {
    const RegionPtr* inner;  // This is null in a gap.
    Index constant_until;
    Index period;
    Index periodic_until;
  };

  explicit AxisWalker(const Region& region) : region_(region), bands_(region.bands()) {}

  // `x` must not decrease from call to call.
  Lookahead at(Index x) {
    while (!bands_.empty() && bands_[0].end() <= x) {
      bands_ = bands_.subspan(1);
      origin_ = -1;
    }
    if (bands_.empty()) return {nullptr, kNever, 1, kNever};
    const Region::Band& band = bands_[0];
    if (x < band.start) return {nullptr, band.start, 1, band.start};
    if (origin_ < 0 || x - origin_ >= band.period) {
      origin_ = band.repeats == 1 ? band.start : x - (x - band.start) % band.period;
      spans_ = region_.spans(band);
    }
    if (spans_.size() > 1 && spans_[1].end() <= x - origin_) {
      spans_ = spans_from(spans_, x - origin_);
    } else if (!spans_.empty() && spans_[0].end() <= x - origin_) {
      spans_ = spans_.subspan(1);
    }
    const bool inside = !spans_.empty() && spans_[0].offset <= x - origin_;
    const Index next_start = spans_.empty() ? band.period : spans_[0].offset;
    const Index until = origin_ + (inside ? spans_[0].end() : next_start);
    const RegionPtr* inner = inside ? &spans_[0].inner : nullptr;
    if (band.repeats == 1) return {inner, until, 1, until};
    return {inner, until, band.period, band.end()};
  }

 private:
  const Region& region_;
  std::span<const Region::Band> bands_;  // These start with the current band.
  std::span<const Region::Span> spans_;  // These start with the current span.
  Index origin_ = -1;                    // The current period starts here.
};

std::size_t span_count(const Region& region) {
  return region.bands().back().first_span + region.bands().back().span_count;
}

class SetOpSweep {
 public:
  SetOpSweep(const Region& a, SetOp op, const Region& b)
      : a_(a), b_(b), op_(op), builder_(span_count(a) + span_count(b)) {}

  RegionPtr run() && {
    for (Index x = 0; x != kNever;) {
      const AxisWalker::Lookahead a = a_.at(x);
      const AxisWalker::Lookahead b = b_.at(x);
      const Repetition repetition = longest_repetition(x, a, b);
      x = repetition.repeats > 1 ? add_periods(x, repetition) : add_constant(x, kNever, a, b);
    }
    return std::move(builder_).finish();
  }

 private:
  struct Repetition {
    Index period;
    Index repeats;
  };

  // Both sides may repeat together, or one may repeat while the other stays as it is.
  static Repetition longest_repetition(Index x, const AxisWalker::Lookahead& a,
                                       const AxisWalker::Lookahead& b) {
    if (a.period == 1 && b.period == 1) return {1, 0};
    const auto over = [x](Index period, Index until_a, Index until_b) {
      return Repetition{period, period > 1 ? (std::min(until_a, until_b) - x) / period : 0};
    };
    const Index common = saturating_multiply(a.period / std::gcd(a.period, b.period), b.period);
    for (const Repetition& candidate : {over(a.period, a.periodic_until, b.constant_until),
                                        over(b.period, a.constant_until, b.periodic_until),
                                        over(common, a.periodic_until, b.periodic_until)}) {
      if (candidate.repeats > 1) return candidate;
    }
    return {1, 0};
  }

  // These two return the coordinate that they reached.
  Index add_periods(Index start, Repetition repetition) {
    const Index limit = start + repetition.period;
    builder_.begin_period(start);
    for (Index x = start; x < limit;) x = add_constant(x, limit, a_.at(x), b_.at(x));
    builder_.end_period(repetition.period, repetition.repeats);
    return start + repetition.period * repetition.repeats;
  }

  Index add_constant(Index x, Index limit, const AxisWalker::Lookahead& a,
                     const AxisWalker::Lookahead& b) {
    // A gap that decides the result alone is crossed in one step.
    if (a.inner == nullptr && !keeps(op_, false, true)) return std::min(limit, a.constant_until);
    if (b.inner == nullptr && !keeps(op_, true, false)) return std::min(limit, b.constant_until);
    const Index end = std::min({limit, a.constant_until, b.constant_until});
    if (a.inner != nullptr && b.inner != nullptr) {
      if (const RegionPtr& inner = combined(*a.inner, *b.inner)) builder_.add({x, end}, inner);
    } else if (a.inner != nullptr || b.inner != nullptr) {
      builder_.add({x, end}, a.inner != nullptr ? *a.inner : *b.inner);
    }
    return end;
  }

  const RegionPtr& combined(const RegionPtr& a, const RegionPtr& b) {
    const auto [entry, is_new] = combined_.try_emplace({a.get(), b.get()});
    if (is_new) entry->second = combine(a, op_, b);
    return entry->second;
  }

  AxisWalker a_;
  AxisWalker b_;
  SetOp op_;
  RegionBuilder builder_;
  std::map<std::pair<const Region*, const Region*>, RegionPtr> combined_;
};

}  // namespace

RegionPtr combine(const RegionPtr& a, SetOp op, const RegionPtr& b) {
  if (a == nullptr || b == nullptr || a == b) {
    if (!keeps(op, a != nullptr, b != nullptr)) return nullptr;
    return a != nullptr ? a : b;
  }
  return SetOpSweep(*a, op, *b).run();
}

}  // namespace slab
