#pragma once

#include <optional>

#include "file/dataset.hpp"
#include "write/rows.hpp"
#include "write/session/editor.hpp"

namespace slab {

// Returns the spec of a dataset like `model`, all but its type, and without a fill value that holds
// references. Unless `with_storage` is set, the layout and the filters are left open. The fill
// value may point into `fill_rows`. The caller holds a FileAccess for reading the model.
DatasetSpec spec_like(const Dataset& model, bool with_storage, std::optional<Rows>& fill_rows);

}  // namespace slab
