// Results of unknown size. They are read in two steps: first the elements, in a staged type whose
// fixed parts are already converted and whose variable parts are still descriptors; then the heap.
#pragma once

#include "engine/column.hpp"
#include "engine/read.hpp"
#include "format/global_heap.hpp"

namespace slab {

class ColumnBuilder {
 public:
  // Fails unless the dataset's type converts to `memory_type`. Borrows the dataset.
  ColumnBuilder(const Dataset& dataset, TypePtr memory_type, int threads);

  [[nodiscard]] const Datatype& staged_type() const { return *staged_; }

  // How many of these staged elements give a column of at most `max_nbytes`; at least one.
  [[nodiscard]] Index count_fitting(Bytes staged, std::uint64_t max_nbytes) const;

  [[nodiscard]] Column build(Buffer staged) const;

 private:
  [[nodiscard]] Column from_buffer(const Datatype& staged, const TypePtr& type,
                                   Buffer elements) const;
  [[nodiscard]] Column from_source(const Datatype& staged, const TypePtr& type,
                                   const Source& elements, Index count) const;
  [[nodiscard]] Column list_items(const Datatype& stored, const TypePtr& type, Buffer items) const;
  [[nodiscard]] std::uint64_t measure(const Datatype& from, const Datatype& to, const Byte* element,
                                      std::uint64_t enough, GlobalHeap& heap) const;

  const Dataset& dataset_;
  const Container& file_;
  TypePtr type_;
  TypePtr staged_;
  int threads_;
};

Column read_values(const Dataset& dataset, TypePtr memory_type, const Space& file_space,
                   const ReadOptions& options);

}  // namespace slab
