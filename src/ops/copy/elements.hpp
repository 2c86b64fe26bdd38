// Copies the elements of one dataset into another, which may have other chunks and filters.
#pragma once

#include "base/function_ref.hpp"
#include "file/dataset.hpp"
#include "values/column.hpp"

namespace slab {

// No FileAccess for writing is held while a callback runs.
struct ElementCopyOptions {
  int threads;
  std::size_t memory_nbytes;                 // One half is for a block, and one for encoding it.
  FunctionRef<void(Column&)> translate;      // It gets the values that hold references.
  FunctionRef<void(Index count)> on_copied;  // It gets the size of each step, and may throw.
};

// `to` is new, and has the type and the shape of `from`. Chunks that were never written stay so. It
// takes the files' turns itself, one at a time.
void copy_elements(const Dataset& from, const Dataset& to, const ElementCopyOptions& options);

}  // namespace slab
