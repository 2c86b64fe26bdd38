#pragma once

#include "peer/hdf5.hpp"

namespace test {

// Fills a file with small objects of every kind: each class of type as a dataset and as an
// attribute, each layout, chunk index and built-in filter, and links and attributes of every style.
void write_zoo(hid_t file);

peer::Id string_type(std::size_t nbytes = H5T_VARIABLE, H5T_str_t padding = H5T_STR_NULLTERM);

struct FieldSpec {
  const char* name;
  hid_t type;
};

// Each field follows the one before, after `gap` bytes.
peer::Id compound_type(const std::vector<FieldSpec>& fields, std::size_t gap = 0);

peer::Id narrow_type(hid_t like, std::size_t precision, std::size_t offset);

}  // namespace test
