#pragma once

#include "query/merge/merge_schema.hpp"
#include "read/read.hpp"
#include "write/session/editor.hpp"

namespace slab {

// Streams the merged rows into a new table. It takes the layout, the chunk shape and the filters
// from `storage`; if that is null, it takes the first table's filters. After a failure, the names
// that it made are gone again. Progress counts rows.
void merge_into(Tables tables, std::span<const SortKey> keys, const Object& group,
                const std::string& path, const DatasetSpec* storage, const WorkOptions& options);

}  // namespace slab
