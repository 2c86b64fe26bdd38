#pragma once

#include <vector>

#include "select/numbered_box.hpp"

namespace slab {

// A BoxTree finds, among many boxes of one rank, those near another, without looking at them all.
// It is a binary tree of bounds, in which each node's boxes are halved along their widest axis.
class BoxTree {
 public:
  using Visitor = FunctionRef<void(std::size_t box)>;

  BoxTree() = default;
  explicit BoxTree(std::span<const NumberedBox* const> boxes);

  // Each visits the number of every box within whose bounds lies an element of the argument.
  void visit_near(const NumberedBox& box, Visitor visit) const;
  void visit_near(Coordinates point, Visitor visit) const;

 private:
  // The nodes of a tree over n boxes take 2n - 1 places: its root, its left half, its right half.
  void build(std::size_t node, Interval range, std::span<const NumberedBox* const> boxes);

  template <class Touches>
  void descend(std::size_t node, Interval range, const Touches& touches, Visitor visit) const;

  std::size_t rank_ = 0;
  std::vector<std::size_t> order_;  // It has the boxes' numbers, from the left leaf to the right.
  std::vector<Interval> bounds_;    // Each node has one for every axis.
};

}  // namespace slab
