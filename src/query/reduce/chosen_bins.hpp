// A histogram that needs no range beforehand, and so no pass of its own to find one. Its bins are
// as wide as a power of two, and begin at multiples of that. When a number falls outside, they
// merge in pairs until it fits, which loses nothing.
#pragma once

#include "query/reduce/tallies.hpp"

namespace slab {

// The tallies serve one output, on the host, and count the finite numbers. There must be two bins
// or more. Integers get none narrower than 1.
TalliesMaker chosen_bin_tallies(Index bin_count, bool counts_integers);

// The tallies come from that maker, and there is an edge more than they have bins.
void get_chosen_edges(const Tallies& tallies, std::span<double> edges);

}  // namespace slab
