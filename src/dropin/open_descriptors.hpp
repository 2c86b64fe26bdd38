// These functions tell which files the process has open, whoever opened them. They need /proc.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "io/byte_source.hpp"

namespace slab::hdf5 {

struct OpenDescriptor {
  int number;
  FileStamp file;
};

// Lists the descriptors of regular files.
std::vector<OpenDescriptor> open_descriptors();

struct OpenFiles {
  std::map<FileId, std::int64_t> changed_at;  // It has them all.
  std::set<FileId> for_writing;
};

OpenFiles open_files();

}  // namespace slab::hdf5
