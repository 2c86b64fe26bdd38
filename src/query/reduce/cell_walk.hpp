// Shows the elements of cells to the tallies of a partial result.
#pragma once

#include "query/reduce/partial.hpp"
#include "query/reduce/vector_tally.hpp"

namespace slab {

// A cell's elements lie one after another from element `first` of these arrays on.
struct CellElements {
  const Byte* data;
  const std::uint32_t* validity;  // It is null if all are valid, or that does not matter.
  Index first;
  bool has_raw_booleans = false;  // On a GPU their true bytes are left as they were stored.
};

// It serves one thread. The partial's window must hold the outputs of each cell that it is given.
class CellWalk {
 public:
  // Borrows the axes and the recipe. Scalar::other stands for magnitudes.
  CellWalk(std::span<const CutAxis> axes, const Recipe& recipe, Scalar scalar, Skipping skipping);

  void add(const Box& cell, const CellElements& elements, Partial& partial);

  // All elements of the box are `fill`, and none is valid.
  void add_unwritten(const Box& box, const Byte* fill, Partial& partial);

  // The elements lie on the GPU, from the first on. No axis is binned.
  void add_from_device(const Box& cell, const CellElements& elements, const DeviceTarget& target,
                       Partial& partial) const;

 private:
  // These say where something lies among the cell's elements, the window's outputs, and the
  // ordinals of the lanes.
  struct Offsets {
    Index element;
    Index output;
    Index ordinal;

    [[nodiscard]] Offsets moved(const Offsets& step, Index times) const {
      return {element + step.element * times, output + step.output * times,
              ordinal + step.ordinal * times};
    }
    bool operator==(const Offsets&) const = default;
  };

  struct Nested {
    Index count;
    Offsets step;
    const Index* outputs;  // If this is not null, it has the offset of each turn's output.

    [[nodiscard]] bool is_reduced() const { return step.output == 0 && outputs == nullptr; }
  };
  using Nest = FixedVector<Nested, kMaxRank>;  // The outermost comes first.

  void add_axes(std::size_t axis, Nest nest, Offsets first);
  void add_short_runs(std::size_t axis, Nest nest, Offsets first);
  void add_nest(Nest nest, Offsets first);
  void lay_out_lanes(const Nest& in_lanes);
  void make_passes(std::span<const Nested> kept, std::span<const Nested> reduced, Offsets first);
  void add_strips(std::span<const Nested> reduced, Offsets first);
  void fill_strip(Strip& strip, Index element) const;
  void add_filled_strips();
  void add_repeats(std::size_t axis, Index output, Index times);
  void begin(const Box& box, const CellElements& elements, Partial& partial);

  [[nodiscard]] Index whole_ordinal(const Box& cell, Index ordinal) const;

  std::span<const CutAxis> axes_;
  const Recipe& recipe_;
  Scalar scalar_;
  Index element_size_;
  Skipping skipping_;
  StripLoops loops_;
  Shape ordinal_weights_;  // It has 0 for an axis that is not reduced.

  // These belong to the present cell.
  Box cell_;
  CellElements elements_{};
  Partial* partial_ = nullptr;
  FixedVector<Offsets, kMaxRank> steps_;
  Lanes lanes_{};
  std::array<Strip, kStripsPerAdd> strips_{};
  std::size_t filled_count_ = 0;
};

}  // namespace slab
