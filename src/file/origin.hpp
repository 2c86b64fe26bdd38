// Finds the files that a dataset's values come from, and the state that each is in.
#pragma once

#include <sys/stat.h>

#include <filesystem>

#include "base/function_ref.hpp"
#include "file/dataset.hpp"

namespace slab {

// The Origin of a file that is missing or cannot be read has only the path where that is expected.
struct Origin {
  std::filesystem::path path;
  Address address = 0;  // It is 0 for raw data, and for an object that is missing.
  struct stat at_open{};
  struct stat now{};
  std::uint64_t write_count = 0;
  std::uint64_t commit = 0;
  std::uint32_t head_checksum = 0;
  bool has_moved = false;
  bool is_live = false;
  bool is_settled = false;
};

// Returns all zeros if the status cannot be had.
struct stat status_of(const File& file);

// Returns 0 unless this process has the file open for writing. Then the count grows with each call
// that may write.
std::uint64_t write_count_of(const File& file);

// Returns 0 unless the file holds a commit of a writer that had it at the time.
std::uint64_t commit_of(const File& file);

Origin origin_of(const File& file, Address object);

// Visits the dataset's raw data in other files, its virtual sources, and theirs. The order is
// always the same.
void for_each_source(const Dataset& dataset, FunctionRef<void(const Origin&)> visit);

}  // namespace slab
