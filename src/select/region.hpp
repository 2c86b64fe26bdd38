// A region is any set of coordinates, taken in row-major order. Regions come from combining
// hyperslabs with OR, AND, XOR and NOT.
//
// A region lists the selected spans of its first axis, and each span points to the region that it
// selects in the remaining axes. Spans are grouped into bands, and a band repeats its spans with a
// period. So [0::10] OR [3::10] of a billion elements is one band of two spans:
//
//     start 0, period 10, repeats 10^8, spans {offset 0, length 1} and {offset 3, length 1}
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "select/slice.hpp"

namespace slab {

class Region;

// Null stands for the empty set. A Region itself is never empty, and never changes once it is
// built.
using RegionPtr = std::shared_ptr<const Region>;

class Region {
 public:
  struct Span {
    Index offset;  // It counts from the start of each period.
    Index length;
    Index ordinal;  // This many elements come before it in a period.
    RegionPtr inner;

    [[nodiscard]] Index end() const { return offset + length; }
  };

  struct Band {
    Index start;
    Index period;
    Index repeats;
    Index ordinal;      // This many elements lie in earlier bands.
    Index period_size;  // This many elements lie in one period.
    std::size_t first_span;
    std::size_t span_count;

    [[nodiscard]] Index end() const { return start + period * repeats; }
  };

  // A stripe is `count` blocks of `block` coordinates that all select `inner`.
  struct Stripe {
    Index start;
    Index stride;
    Index count;
    Index block;
    Index ordinal;         // Its first element has this ordinal.
    Index ordinal_stride;  // The ordinal grows by this from one block to the next.
    const RegionPtr& inner;
  };

  // A Place says where an ordinal falls on the first axis.
  struct Place {
    Index coordinate;
    Index span_end;
    Index inner_ordinal;
    const RegionPtr& inner;
  };

  // Returns the one element of a space with no axes, which ends every chain of regions.
  static const RegionPtr& point();
  // Returns the region of a regular hyperslab, which has one forward slice for each axis.
  static RegionPtr box(std::span<const Slice> slices);
  // Returns the region that selects `inner` at each coordinate of a forward slice.
  static RegionPtr extruded(const Slice& slice, const RegionPtr& inner);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_point() const { return bands_.empty(); }
  [[nodiscard]] std::span<const Band> bands() const { return bands_; }
  [[nodiscard]] std::span<const Span> spans(const Band& band) const {
    return {spans_.data() + band.first_span, band.span_count};
  }

  // Returns the first selected coordinate at or after `from`, or kMaxElements if there is none.
  [[nodiscard]] Index next_selected(Index from) const;

  // Visits stripes that together cover what is selected in `range`.
  void for_each_stripe(Interval range, FunctionRef<void(const Stripe&)> visit) const;

  [[nodiscard]] Place place_of(Index ordinal) const;

  // Raises each of `bounds` to just past the greatest coordinate on its axis.
  void extend_bounds(std::span<Index> bounds) const;

  // Compares structure. Equal regions hold the same set, but the same set can be built in two ways.
  bool operator==(const Region& other) const;

 private:
  friend class RegionBuilder;

  // Returns the bands that end after `coordinate`.
  [[nodiscard]] std::span<const Band> bands_from(Index coordinate) const;
  void visit_period(const Band& band, Index repeat, Interval range,
                    FunctionRef<void(const Stripe&)> visit) const;

  std::vector<Band> bands_;
  std::vector<Span> spans_;
  Index size_ = 1;
};

// Returns the spans that end after `offset`.
std::span<const Region::Span> spans_from(std::span<const Region::Span> spans, Index offset);

// Collects spans in ascending order, and joins neighbours that select the same.
class RegionBuilder {
 public:
  explicit RegionBuilder(std::size_t expected_spans = 1);

  void add(Interval range, const RegionPtr& inner);

  // The spans added between these two calls lie in [start, start + period), and repeat.
  void begin_period(Index start);
  void end_period(Index period, Index repeats);

  // Returns null if nothing was added.
  RegionPtr finish() &&;

 private:
  void close_band(Index period, Index repeats);
  void close_plain_band();

  std::shared_ptr<Region> region_;
  Index band_start_ = 0;
  std::size_t band_first_span_ = 0;
  Index band_size_ = 0;
  bool in_period_ = false;
};

}  // namespace slab
