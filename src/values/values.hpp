// Reads results whose size is not known beforehand, such as strings and lists. That takes two
// steps: first the elements, in a staged type whose fixed parts are already converted and whose
// variable parts are still descriptors; then the heap.
#pragma once

#include "device/options.hpp"
#include "format/global_heap.hpp"
#include "read/read.hpp"
#include "simd/gather.hpp"
#include "values/column.hpp"

namespace slab {

// Does the second step: it turns staged elements into a column.
class ColumnBuilder {
 public:
  // Fails unless the dataset's type converts to `memory_type`. Borrows the dataset. With a target,
  // its columns lie on that GPU.
  ColumnBuilder(const Dataset& dataset, TypePtr memory_type, int threads,
                const std::optional<DeviceTarget>& target = {});

  // Returns the memory type in which the first step must read the elements.
  [[nodiscard]] const Datatype& staged_type() const { return *staged_; }

  // Returns how many of these staged elements give a column of at most `max_nbytes`, but at least
  // one.
  [[nodiscard]] Index count_fitting(Bytes staged, std::uint64_t max_nbytes) const;

  // Follows the descriptors into the heap. Do not use it for a type that satisfies is_leaf(), whose
  // staged elements are a column's data already.
  [[nodiscard]] Column build(Bytes staged) const;

 private:
  [[nodiscard]] Column from_buffer(const Datatype& staged, const TypePtr& type,
                                   Buffer elements) const;
  [[nodiscard]] Column from_source(const Datatype& staged, const TypePtr& type,
                                   const GatherSource& elements, Index count) const;
  void fetch_strings(const GatherSource& descriptors, Column& column) const;
  void fetch_lists(const Datatype& stored, const GatherSource& descriptors, Column& column) const;
  [[nodiscard]] Column list_items(const Datatype& stored, const TypePtr& type, Buffer items) const;
  [[nodiscard]] std::uint64_t measure(const Datatype& from, const Datatype& to, const Byte* element,
                                      std::uint64_t enough, GlobalHeap& heap) const;

  const Dataset& dataset_;
  const Container& file_;
  TypePtr type_;
  TypePtr staged_;
  int threads_;
  std::optional<DeviceTarget> target_;
};

// Returns whether descriptors would point into the heaps of several files. Then the two steps
// cannot be taken apart, and only read_values() will do.
inline bool has_scattered_heaps(const Dataset& dataset, const Datatype& memory_type) {
  return dataset.header().is_virtual() && memory_type.has_variable_part();
}

// Does both steps, for a memory type of any class. With a target, the column lies on that GPU.
Column read_values(const Dataset& dataset, const TypePtr& memory_type, const Space& file_space,
                   const ReadOptions& options, const std::optional<DeviceTarget>& target = {});

}  // namespace slab
