#include "select/mapping/boxes.hpp"

#include <cstdlib>
#include <utility>

namespace slab {
namespace {

// Some of an axis's coordinates, of which the smallest has this ordinal.
struct AxisRun {
  NumberedSlice coordinates;
  Index ordinal;
};

std::vector<AxisRun> runs_of(const IndexList& list, Index weight) {
  std::vector<AxisRun> runs;
  for (Index first = 0, count = 0; first < std::ssize(list); first += count) {
    const Index step = first + 1 < std::ssize(list) ? list[first + 1] - list[first] : 0;
    for (count = 1; step != 0 && first + count < std::ssize(list) &&
                    list[first + count] - list[first + count - 1] == step;) {
      ++count;
    }
    // Any two entries are evenly spaced, but their box would stretch over all that lies between.
    if (count == 2 && std::abs(step) > 1) count = 1;
    const Index smallest = step < 0 ? first + count - 1 : first;
    const Slice slice{list[smallest], count > 1 ? std::abs(step) : 1, count, 1, false};
    runs.push_back({NumberedSlice::evenly(slice, step < 0 ? -weight : weight), smallest * weight});
  }
  return runs;
}

std::vector<AxisRun> runs_of(const Slice& slice, Index weight) {
  if (!slice.reversed) return {{NumberedSlice::evenly(slice, weight), 0}};
  return {{NumberedSlice::evenly(slice, -weight), (slice.size() - 1) * weight}};
}

void with_axis(NumberedBox& box, const AxisRun& run, FunctionRef<void()> go_on) {
  box.axes.push_back(run.coordinates);
  box.origin += run.ordinal;
  go_on();
  box.origin -= run.ordinal;
  box.axes.pop_back();
}

void combine_runs(std::span<const std::vector<AxisRun>> axes, NumberedBox& box, BoxVisitor visit) {
  if (axes.empty()) return visit(box);
  for (const AxisRun& run : axes[0]) {
    with_axis(box, run, [&] { combine_runs(axes.subspan(1), box, visit); });
  }
}

// Collects the stripes of one axis of a region, and joins those that continue one another.
class StripeJoiner {
 public:
  using Visitor = FunctionRef<void(const AxisRun&, const Region& inner)>;

  explicit StripeJoiner(Visitor visit) : visit_(visit) {}

  void add(const Region::Stripe& next) {
    if (inner_ != nullptr && next.count == 1 && next.block == slice_.block &&
        (inner_ == next.inner.get() || *inner_ == *next.inner)) {
      const Index stride = slice_.count == 1 ? next.start - slice_.start : slice_.stride;
      const Index step = slice_.count == 1 ? next.ordinal - ordinal_ : block_step_;
      if (stride >= slice_.block && next.start == slice_.start + slice_.count * stride &&
          next.ordinal == ordinal_ + slice_.count * step) {
        slice_ = {slice_.start, stride, slice_.count + 1, slice_.block, false};
        block_step_ = step;
        return;
      }
    }
    flush();
    slice_ = {next.start, next.stride, next.count, next.block, false};
    ordinal_ = next.ordinal;
    block_step_ = next.ordinal_stride;
    inner_ = next.inner.get();
  }

  void flush() {
    if (inner_ == nullptr) return;
    const NumberedSlice coordinates =
        slice_.count == 1
            ? NumberedSlice::evenly(Slice::range(slice_.start, slice_.block), inner_->size())
            : NumberedSlice{slice_, block_step_, inner_->size()};
    visit_({coordinates, ordinal_}, *std::exchange(inner_, nullptr));
  }

 private:
  Visitor visit_;
  Slice slice_{};
  Index ordinal_ = 0;
  Index block_step_ = 0;
  const Region* inner_ = nullptr;
};

void combine_stripes(const Region& region, NumberedBox& box, BoxVisitor visit) {
  if (region.is_point()) return visit(box);
  const auto go_on = [&](const AxisRun& run, const Region& inner) {
    with_axis(box, run, [&] { combine_stripes(inner, box, visit); });
  };
  StripeJoiner joiner(go_on);
  region.for_each_stripe({0, kMaxElements}, [&](const Region::Stripe& next) { joiner.add(next); });
  joiner.flush();
}

}  // namespace

void for_each_box(const Product& product, BoxVisitor visit) {
  std::vector<std::vector<AxisRun>> axes(product.axes.size());
  Index weight = 1;
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    axes[axis] =
        std::visit([&](const auto& it) { return runs_of(it, weight); }, product.axes[axis]);
    weight *= size_of(product.axes[axis]);
  }
  NumberedBox box;
  combine_runs(axes, box, visit);
}

void for_each_box(const Region& region, BoxVisitor visit) {
  NumberedBox box;
  combine_stripes(region, box, visit);
}

Selection simplified(const Selection& selection) {
  const auto* region = std::get_if<RegionPtr>(&selection);
  if (region == nullptr) return selection;
  Product product;
  for (const Region* rest = region->get(); !rest->is_point();) {
    int runs = 0;
    const Region* inner = nullptr;
    const auto take = [&](const AxisRun& run, const Region& its_inner) {
      if (runs++ > 0) return;
      const Slice& slice = run.coordinates.slice;
      product.axes.emplace_back(
          slice.stride == slice.block ? Slice::range(slice.start, slice.size()) : slice);
      inner = &its_inner;
    };
    StripeJoiner joiner(take);
    rest->for_each_stripe({0, kMaxElements}, [&](const Region::Stripe& next) { joiner.add(next); });
    joiner.flush();
    if (runs != 1) return selection;
    rest = inner;
  }
  return product;
}

RegionPtr region_of(const Selection& selection) {
  if (const auto* region = std::get_if<RegionPtr>(&selection)) return *region;
  FixedVector<Slice, kMaxRank> slices;
  for (const AxisSelection& axis : std::get<Product>(selection).axes) {
    slices.push_back(std::get<Slice>(axis));
  }
  return Region::box(slices);
}

}  // namespace slab
