#pragma once

#include <map>
#include <set>

#include "support/testing.hpp"

namespace test {

// Files that other programs wrote.
std::set<std::string> corpus_files();
inline constexpr const char* kNoCorpus = "there is no corpus; H5SLAB_CORPUS names its folder";

struct Tally {
  int files = 0;
  int links = 0;
  int attributes = 0;
  int datasets = 0;
  int chunks = 0;
  int beyond_libhdf5 = 0;                // Objects that it cannot read.
  std::map<std::string, int> fallbacks;  // Datasets that we read through it, by the reason.
};

// Checks that every link, attribute, chunk location and dataset (whole and strided, in the file's
// type and in the native one) that libhdf5 reads, we read the same.
void compare_file(const std::string& path, Tally& tally);

// The same, for a file that libhdf5 reads all of.
Tally require_same_file(const std::string& path);

}  // namespace test
