#pragma once

#include <map>
#include <set>

#include "support/testing.hpp"

namespace test {

// Returns the paths of the corpus: files that other programs wrote.
std::set<std::string> corpus_files();
inline constexpr const char* kNoCorpus = "there is no corpus; H5SLAB_CORPUS names its folder";

// Counts what compare_file() has compared.
struct Tally {
  int files = 0;
  int links = 0;
  int attributes = 0;
  int datasets = 0;
  int chunks = 0;
  int beyond_libhdf5 = 0;  // libhdf5 cannot read so many objects.
  // It counts the datasets that we read through libhdf5, by the reason.
  std::map<std::string, int> fallbacks;
};

// Checks that every link, attribute, chunk location and dataset (whole and strided, in the file's
// type and in the native one) that libhdf5 reads, we read the same.
void compare_file(const std::string& path, Tally& tally);

// Does the same, and requires that libhdf5 can read all of the file.
Tally require_same_file(const std::string& path);

}  // namespace test
