#pragma once

#include "query/merge/merge_schema.hpp"
#include "read/read.hpp"

namespace slab {

// Streams the merged rows into a new table. Of `storage`, the layout, the chunk shape and the
// filters count; without it, the first table's filters do. After a failure, the names that it made
// are gone again. Progress counts rows.
void merge_into(Tables tables, std::span<const SortKey> keys, const Object& group,
                const std::string& path, const DatasetSpec* storage, const WorkOptions& options);

}  // namespace slab
