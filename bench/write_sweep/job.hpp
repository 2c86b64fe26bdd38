// A job of the write sweep is the same series of changes, once for each library.
#pragma once

#include <h5slab.hpp>

#include "bench/harness.hpp"
#include "peer/hdf5.hpp"

namespace bench {

struct WriteJob {
  std::string name;
  std::function<void(const h5slab::File&)> with_h5slab;

  // It gets the file, and a function that does what a commit would.
  std::function<void(hid_t, const std::function<void()>&)> with_libhdf5;

  peer::Format format = peer::Format::v18;
  bool syncs = false;

  // With this, libhdf5 fills the file before the clock starts.
  std::function<void(hid_t)> prepare{};
};

Case to_case(const WriteJob& job);

std::vector<WriteJob> structure_jobs();
std::vector<WriteJob> element_jobs();

// The names are in no order, as in most real groups.
std::string name_of(std::uint64_t number);

// Returns `count` of the usual values, which stay for later calls.
std::span<const float> usual_values(std::size_t count);

}  // namespace bench
