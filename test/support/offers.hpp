// Calls to H5Dread that are offered to h5slab, and checked against libhdf5.
#pragma once

#include "dropin/server.hpp"
#include "support/testing.hpp"

namespace test {

using slab::hdf5::Verdict;

struct Offer {
  hid_t dataset;
  hid_t type = H5T_NATIVE_INT;
  hid_t memory_space = H5S_ALL;
  hid_t file_space = H5S_ALL;
  hid_t transfer_list = H5P_DEFAULT;

  [[nodiscard]] slab::hdf5::ReadCall into(void* buffer) const {
    return {{dataset, type, memory_space, file_space, transfer_list}, buffer};
  }

  // Noise, of the size that the memory space calls for.
  [[nodiscard]] ByteVector make_buffer() const;

  [[nodiscard]] ByteVector read_by_libhdf5(ByteVector buffer) const;
};

// It works with the libhdf5 that the tests link.
std::unique_ptr<slab::hdf5::Server> make_server(
    slab::hdf5::SmallCalls small_calls = slab::hdf5::SmallCalls::serve);

// Requires that a served read leaves the buffer as H5Dread does, and any other leaves it alone.
Verdict checked_verdict(const slab::hdf5::Server& server, const Offer& offer);

// Passes several reads of a random dataset to `use`, with selections of every kind.
void for_random_offers(Random& random, const std::function<void(const Offer&)>& use);

}  // namespace test
