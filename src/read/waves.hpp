#pragma once

#include "read/buffer_output.hpp"

namespace slab {

// Reads transfers of which none is of a virtual dataset, and there is at least one.
using WaveReader = FunctionRef<ReadSummary(Transfers, const ReadOptions&)>;

// Passes the transfers to `read_wave`, with each of a virtual dataset replaced by transfers of its
// sources into the same buffer. Those may come in several waves, and the progress spans them all.
ReadSummary read_in_waves(Transfers transfers, const ReadOptions& options, WaveReader read_wave);

// Returns the transfer that stands for a wave in a report: the caller's first, or else the largest
// from a source.
const Transfer& leader_of(Transfers wave);

}  // namespace slab
