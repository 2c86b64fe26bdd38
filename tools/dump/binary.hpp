// What `dump -b` writes: the elements one after another, without padding between fields.
#pragma once

#include <h5slab.hpp>

#include "tools/common/printer.hpp"

namespace h5slab::tools {

enum class BinaryForm : std::uint8_t { native, as_stored, little_endian, big_endian };

void write_binary(const Dataset& dataset, const Space& space, BinaryForm form,
                  const h5slab_read_options& options, Printer& out);
void write_binary(const Attribute& attribute, BinaryForm form, Printer& out);

}  // namespace h5slab::tools
