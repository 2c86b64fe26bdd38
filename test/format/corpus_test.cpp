#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <iostream>
#include <set>

#include "support/file_comparison.hpp"

namespace test {

TEST_CASE("all that libhdf5 reads of the corpus, we read the same") {
  const char* setting = std::getenv("H5SLAB_CORPUS");
  const std::filesystem::path corpus =
      std::filesystem::absolute(setting != nullptr ? setting : DEFAULT_CORPUS);
  if (!std::filesystem::is_directory(corpus)) {
    return skip("there is no corpus; H5SLAB_CORPUS names its folder");
  }
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(corpus)) {
    const bool is_credit =
        entry.path().parent_path().filename() == "LICENSES" || entry.path().extension() == ".tsv";
    if (entry.is_regular_file() && !is_credit) paths.insert(entry.path());
  }

  Tally tally;
  for (const std::string& path : paths) compare_file(path, tally);
  std::cout << fmt::format(
      "Beside libhdf5 {}: {} files, {} links, {} attributes, {} datasets and {} chunks. It cannot "
      "read {} more objects.\nDatasets through the fallback: {}\n",
      peer::version(), tally.files, tally.links, tally.attributes, tally.datasets, tally.chunks,
      tally.beyond_libhdf5, tally.fallbacks);
  CHECK(tally.files > 0);
  for (const int native : {1, 2, 3, 5, 6, 32000, 32001, 32004, 32008, 32015}) {
    CHECK(!tally.fallbacks.contains(fmt::format("filter {}", native)));
  }
}

}  // namespace test
