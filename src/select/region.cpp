#include "select/region.hpp"

#include <algorithm>
#include <ranges>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

// Strides with no small common multiple have to be spelled out span by span. This stops that at
// about 1.3 GB.
constexpr std::size_t kMaxSpans = std::size_t{1} << 25;

bool same_set(const RegionPtr& a, const RegionPtr& b) {
  return a == b || *a == *b;
}

// Returns the last of `items` whose ordinal is at most `ordinal`.
template <class Item>
const Item& holding(std::span<const Item> items, Index ordinal) {
  return *std::prev(std::ranges::upper_bound(items, ordinal, {}, &Item::ordinal));
}

}  // namespace

std::span<const Region::Span> spans_from(std::span<const Region::Span> spans, Index offset) {
  return {std::ranges::upper_bound(spans, offset, {}, &Region::Span::end), spans.end()};
}

const RegionPtr& Region::point() {
  static const Region kPoint;
  static const RegionPtr kUnowned(RegionPtr(), &kPoint);  // Copies touch no reference count.
  return kUnowned;
}

RegionPtr Region::box(std::span<const Slice> slices) {
  return slices.empty() ? point() : extruded(slices[0], box(slices.subspan(1)));
}

RegionPtr Region::extruded(const Slice& slice, const RegionPtr& inner) {
  RegionBuilder builder;
  builder.begin_period(slice.start);
  builder.add({slice.start, slice.start + slice.block}, inner);
  builder.end_period(slice.stride, slice.count);
  return std::move(builder).finish();
}

std::span<const Region::Band> Region::bands_from(Index coordinate) const {
  return {std::ranges::upper_bound(bands_, coordinate, {}, &Band::end), bands_.end()};
}

Index Region::next_selected(Index from) const {
  for (const Band& band : bands_from(from)) {
    const Index repeat = std::max<Index>(from - band.start, 0) / band.period;
    const Index origin = band.start + repeat * band.period;
    const auto later = spans_from(spans(band), from - origin);
    if (!later.empty()) return std::max(from, origin + later[0].offset);
    if (repeat + 1 < band.repeats) return origin + band.period + spans(band)[0].offset;
  }
  return kMaxElements;
}

void Region::visit_period(const Band& band, Index repeat, Interval range,
                          FunctionRef<void(const Stripe&)> visit) const {
  const Index origin = band.start + repeat * band.period;
  for (const Span& span : spans_from(spans(band), range.begin - origin)) {
    const Index begin = std::max(range.begin, origin + span.offset);
    const Index end = std::min(range.end, origin + span.end());
    if (begin >= end) break;
    const Index cut = (begin - origin - span.offset) * span.inner->size();
    visit({begin, 0, 1, end - begin, band.ordinal + repeat * band.period_size + span.ordinal + cut,
           0, span.inner});
  }
}

void Region::for_each_stripe(Interval range, FunctionRef<void(const Stripe&)> visit) const {
  for (const Band& band : bands_from(range.begin)) {
    if (band.start >= range.end) break;
    const Index from = std::max(range.begin, band.start) - band.start;
    const Index to = std::min(range.end, band.end()) - band.start;
    const Interval whole{ceil_div(from, band.period), to / band.period};
    if (whole.size() < 2) {
      for (Index repeat = from / band.period; repeat * band.period < to; ++repeat) {
        visit_period(band, repeat, range, visit);
      }
      continue;
    }
    if (from % band.period != 0) visit_period(band, whole.begin - 1, range, visit);
    for (const Span& span : spans(band)) {
      visit({band.start + whole.begin * band.period + span.offset, band.period, whole.size(),
             span.length, band.ordinal + whole.begin * band.period_size + span.ordinal,
             band.period_size, span.inner});
    }
    if (to % band.period != 0) visit_period(band, whole.end, range, visit);
  }
}

Region::Place Region::place_of(Index ordinal) const {
  const Band& band = holding(bands(), ordinal);
  const Index origin = band.start + (ordinal - band.ordinal) / band.period_size * band.period;
  const Index in_period = (ordinal - band.ordinal) % band.period_size;
  const Span& span = holding(spans(band), in_period);
  const Index in_span = in_period - span.ordinal;
  return {origin + span.offset + in_span / span.inner->size(), origin + span.end(),
          in_span % span.inner->size(), span.inner};
}

void Region::extend_bounds(std::span<Index> bounds) const {
  if (is_point()) return;
  const Band& last = bands_.back();
  bounds[0] = std::max(bounds[0], last.end() - last.period + spans_.back().end());
  if (bounds.size() == 1) return;
  const Region* previous = nullptr;
  for (const Span& span : spans_) {
    if (span.inner.get() != previous) span.inner->extend_bounds(bounds.subspan(1));
    previous = span.inner.get();
  }
}

bool Region::operator==(const Region& other) const {
  const auto same_band = [](const Band& a, const Band& b) {
    return a.start == b.start && a.period == b.period && a.repeats == b.repeats &&
           a.span_count == b.span_count;
  };
  const auto same_span = [](const Span& a, const Span& b) {
    return a.offset == b.offset && a.length == b.length && same_set(a.inner, b.inner);
  };
  return size_ == other.size_ && std::ranges::equal(bands_, other.bands_, same_band) &&
         std::ranges::equal(spans_, other.spans_, same_span);
}

RegionBuilder::RegionBuilder(std::size_t expected_spans) : region_(std::make_shared<Region>()) {
  region_->size_ = 0;
  region_->spans_.reserve(expected_spans);
}

void RegionBuilder::add(Interval range, const RegionPtr& inner) {
  auto& spans = region_->spans_;
  const bool band_is_empty = spans.size() == band_first_span_;
  if (band_is_empty && !in_period_) band_start_ = range.begin;
  const Index offset = range.begin - band_start_;
  if (!band_is_empty && spans.back().end() == offset && same_set(spans.back().inner, inner)) {
    spans.back().length += range.size();
  } else if (spans.size() < kMaxSpans) {
    spans.push_back({offset, range.size(), band_size_, inner});
  } else {
    fail(Cause::limit, "the combined selection has more than {} irregular runs on one axis",
         kMaxSpans);
  }
  band_size_ += range.size() * inner->size();
}

void RegionBuilder::begin_period(Index start) {
  close_plain_band();
  band_start_ = start;
  in_period_ = true;
}

void RegionBuilder::end_period(Index period, Index repeats) {
  in_period_ = false;
  auto& spans = region_->spans_;
  if (spans.size() == band_first_span_ || repeats == 1) return;
  if (spans.back().length == period) {  // No gaps, so it is one plain span.
    spans.back().length *= repeats;
    band_size_ *= repeats;
  } else {
    close_band(period, repeats);
  }
}

void RegionBuilder::close_plain_band() {
  if (region_->spans_.size() > band_first_span_) close_band(region_->spans_.back().end(), 1);
}

void RegionBuilder::close_band(Index period, Index repeats) {
  Region& region = *region_;
  region.bands_.push_back({band_start_, period, repeats, region.size_, band_size_, band_first_span_,
                           region.spans_.size() - band_first_span_});
  region.size_ += band_size_ * repeats;
  band_first_span_ = region.spans_.size();
  band_size_ = 0;
}

RegionPtr RegionBuilder::finish() && {
  close_plain_band();
  return region_->size_ > 0 ? std::move(region_) : nullptr;
}

}  // namespace slab
