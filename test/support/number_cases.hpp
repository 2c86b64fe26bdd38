#pragma once

#include "support/testing.hpp"
#include "types/datatype.hpp"

namespace test {

// One of libhdf5's types as ours, by way of its encoding in the file format.
slab::TypePtr our_type(hid_t type);

// Integers and floats of every size and either order, with some odd ones.
std::vector<Id> all_number_types();

// Elements of `type` with random bits, and with values at and around every kind of edge.
ByteVector awkward_numbers(Random& random, hid_t type);

}  // namespace test
