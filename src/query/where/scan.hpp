// The pipeline of `where`. It is a read whose output tests the elements, and keeps only the hits:
//
//     piece ─ judge by the index ─▶ fetch, decode ─▶ learn ─▶ test ─▶ pick the hits
//
// If the operands lie in several datasets, the one with the longest tiles leads: its pieces are the
// units, and the others supply the same rows.
#pragma once

#include "query/where/scan_request.hpp"
#include "read/read.hpp"

namespace slab {

// Without `hits` it only counts. Progress counts selected elements.
ScanCounts scan(const ScanRequest& request, const ReadOptions& options, Hits* hits);

}  // namespace slab
