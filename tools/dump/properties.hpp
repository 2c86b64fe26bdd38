// What `dump -p` and `dump -B` add.
#pragma once

#include "tools/dump/ddl_writer.hpp"

namespace h5slab::tools {

void write_properties(const Dataset& dataset, const ElementStyle& style, Catalog& catalog,
                      DdlWriter& ddl);

void write_superblock(const File& file, DdlWriter& ddl);

}  // namespace h5slab::tools
