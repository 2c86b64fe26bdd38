// These functions turn libhdf5's dataspaces into ours.
#pragma once

#include <optional>

#include "dropin/hdf5_api.hpp"
#include "select/space.hpp"

namespace slab::hdf5 {

Extent extent_of(const Api& api, Hid space);

// The space may be kWholeSpace.
bool selects_points(const Api& api, Hid space);

// Bounds are the least and the greatest coordinate that a space selects along each axis.
struct Bounds {
  // The space must select something. If it is kWholeSpace, that is all of `shape`.
  Bounds(const Api& api, Hid space, Coordinates shape);

  PerAxis low;
  PerAxis high;
};

struct ImportedSpace {
  Space space;
  // H5Soffset_simple gave it an offset, by which the selection has been moved.
  bool has_offset = false;
};

// Fails if the selection leaves the shape.
ImportedSpace import_space(const Api& api, Hid space);

// CallSpaces holds both sides of a call.
class CallSpaces {
 public:
  // Returns nothing if libhdf5 might pair the elements in another way than we do.
  static std::optional<CallSpaces> import_from(const Api& api, const Call& call,
                                               const Extent& dataset);

  [[nodiscard]] const Space& in_file() const { return in_file_; }

  // Returns null if the elements lie one after another.
  [[nodiscard]] const Space* in_memory() const {
    if (is_same_in_memory_) return &in_file_;
    return in_memory_ ? &*in_memory_ : nullptr;
  }

 private:
  explicit CallSpaces(Space in_file) : in_file_(std::move(in_file)) {}

  Space in_file_;
  std::optional<Space> in_memory_;
  bool is_same_in_memory_ = false;
};

// Returns how many elements lie from the start of the call's buffer through the last selected one.
Index reach_of(const Api& api, const ReadCall& call);

}  // namespace slab::hdf5
