#pragma once

#include "support/testing.hpp"
#include "types/datatype.hpp"

namespace test {

// Turns one of libhdf5's types into ours, by way of its encoding in the file format.
slab::TypePtr our_type(hid_t type);

// Returns integers and floats of every size and either order, with some odd ones.
std::vector<Id> all_number_types();

// Returns elements of `type` with random bits, and with values at and around every kind of edge.
ByteVector awkward_numbers(Random& random, hid_t type);

}  // namespace test
