// Checks what the validity mask must be, whichever side makes it.
#pragma once

#include "support/random_dataset.hpp"

namespace test {

// Reads a random dataset that is partly unwritten and partly holds its fill value.
void check_random_validity(Random& random, const Reader& read);

// Checks a NaN as the fill value, and that of a compound only the fields that are read count.
void check_validity_of_special_values(const Reader& read);

}  // namespace test
