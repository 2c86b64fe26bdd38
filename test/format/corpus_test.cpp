#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "support/file_comparison.hpp"

namespace test {

TEST_CASE("all that libhdf5 reads of the corpus, we read the same") {
  const std::set<std::string> paths = corpus_files();
  if (paths.empty()) return skip(kNoCorpus);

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
