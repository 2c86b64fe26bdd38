#pragma once

#include "support/random_selection.hpp"

namespace test {

struct NumberType {
  h5slab_native native;
  hid_t little;
  hid_t big;
};

// Returns C's ten types of number: eight integers and two floats.
std::vector<NumberType> number_types();

// Such a function reads with h5slab into `buffer`, which holds the memory's earlier contents.
using Reader = std::function<void(const h5slab::Dataset&, const h5slab::Read&, ByteVector& buffer)>;

void read_on_host(const h5slab::Dataset& dataset, const h5slab::Read& how, ByteVector& buffer);

// Requires that `read` leaves a buffer as H5Dread does, inside the selection and outside it.
void require_same_read(const Sample& sample, const TwinSpace& file, const TwinSpace* memory,
                       const NumberType& type, const Reader& read = read_on_host);

// Has libhdf5 write a dataset of random shape, layout, filters, type and fill, partly unwritten.
void with_random_sample(Random& random, const std::function<void(const Sample&)>& use);

// Compares several random reads of such a dataset.
void compare_random_reads(Random& random, const Reader& read);

using Writer =
    std::function<void(const h5slab::Dataset&, const h5slab::Write&, const ByteVector& buffer)>;

// Makes several random writes to such a dataset. Both libraries must then read what libhdf5's own
// conversions and selections give.
void compare_random_writes(Random& random, const Writer& write);

// Compares reads of a dataset with the N-bit or the scale-offset filter.
void compare_random_packed_reads(Random& random, const Reader& read);

}  // namespace test
