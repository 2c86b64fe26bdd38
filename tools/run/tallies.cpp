#include "tools/run/tallies.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

using AllTallies = std::array<h5slab_tally, H5SLAB_PASSED_LIBRARY + 1>;

}  // namespace

Tallies::Tallies() : file_(::memfd_create("h5slab-tally", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (file_ < 0 || ::ftruncate(file_, sizeof(AllTallies)) != 0 ||
      ::fcntl(file_, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot make room for the report");
  }
}

Tallies::~Tallies() {
  ::close(file_);
}

std::string Tallies::path() const {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file_);
}

std::string Tallies::report() const {
  AllTallies tallies{};
  if (::pread(file_, tallies.data(), sizeof tallies, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read the report");
  }
  std::uint64_t reads = 0;
  std::string lines;
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].reads == 0) continue;
    reads += tallies[i].reads;
    lines += fmt::format(
        "{:>10} in {:8.3f} s  {}{}\n", tallies[i].reads,
        static_cast<double>(tallies[i].nanoseconds) / 1e9,
        i == H5SLAB_SERVED ? "" : "passed: ", h5slab_verdict_text(static_cast<h5slab_verdict>(i)));
  }
  if (reads == 0) {
    return "h5slab: no call to H5Dread was seen; those to a static libhdf5 cannot be\n";
  }
  return fmt::format("h5slab: served {} of {}\n{}", tallies[H5SLAB_SERVED].reads,
                     counted(reads, "read"), lines);
}

}  // namespace h5slab::tools
