// Reads something of everything in a file, as a curious user would. It is for files that may be
// damaged, so errors are expected; only those that are h5slab's own fault get out.
#pragma once

#include <functional>
#include <h5slab.hpp>

namespace test {

struct Exploration {
  int reads = 0;
  int errors = 0;
};

Exploration explore(const std::function<h5slab::File()>& open);

}  // namespace test
