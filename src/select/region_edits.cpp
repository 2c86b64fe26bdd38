#include "select/region_edits.hpp"

namespace slab {
namespace {

// Boxes that overlap or touch take more memory apart than united, so only so many wait.
constexpr std::size_t kMostWaitingBoxes = 1 << 15;

RegionPtr whole_space(Coordinates shape) {
  if (element_count(shape) == 0) return nullptr;
  FixedVector<Slice, kMaxRank> slices;
  for (const Index extent : shape) slices.push_back(Slice::range(0, extent));
  return Region::box(slices);
}

}  // namespace

RegionPtr RegionEdits::Edit::apply(const RegionPtr& x) const {
  if (is_union()) return combine(x, SetOp::either, flipped);
  return combine(combine(x, SetOp::a_not_b, cleared), SetOp::one_only, flipped);
}

RegionEdits::Edit RegionEdits::Edit::then(const Edit& next) const {
  const RegionPtr all_cleared = combine(cleared, SetOp::either, next.cleared);
  return {all_cleared, is_union() && next.is_union() ? all_cleared : next.apply(flipped),
          operations + next.operations};
}

void RegionEdits::push(SetOp op, const RegionPtr& b, Coordinates shape) {
  const auto outside = [&] { return combine(whole_space(shape), SetOp::a_not_b, b); };
  Edit edit{nullptr, nullptr, 1};
  switch (op) {
    case SetOp::a_not_b: edit = {b, nullptr, 1}; break;
    case SetOp::b_not_a: edit = {outside(), b, 1}; break;
    case SetOp::one_only: edit = {nullptr, b, 1}; break;
    case SetOp::both: edit = {outside(), nullptr, 1}; break;
    case SetOp::either: edit = {b, b, 1}; break;
  }
  stack_ored();
  stack(std::move(edit));
}

void RegionEdits::push_or(std::span<const Slice> box) {
  if (ored_.size() == kMostWaitingBoxes) stack_ored();
  ored_.add(box);
}

RegionEdits::Edit RegionEdits::ored_as_edit() const {
  const RegionPtr region = ored_.region();
  return {region, region, ored_.size()};
}

void RegionEdits::stack_ored() {
  if (ored_.size() == 0) return;
  stack(ored_as_edit());
  ored_ = {};
}

void RegionEdits::stack(Edit edit) {
  std::size_t kept = stack_.size();
  while (kept > 0 && stack_[kept - 1].operations < 2 * edit.operations) {
    edit = stack_[--kept].then(edit);
  }
  stack_.resize(kept);
  stack_.push_back(std::move(edit));
}

RegionPtr RegionEdits::apply(const RegionPtr& x) const {
  Edit all = ored_as_edit();
  for (auto edit = stack_.rbegin(); edit != stack_.rend(); ++edit) all = edit->then(all);
  return all.apply(x);
}

}  // namespace slab
