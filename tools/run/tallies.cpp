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

using TallyOfEachVerdict = std::array<h5slab_tally, H5SLAB_PASSED_PARTIAL + 1>;

struct AllTallies {
  TallyOfEachVerdict reads;
  TallyOfEachVerdict writes;
};

// The result is empty if there was no such call.
std::string summary_of(const TallyOfEachVerdict& tallies, const char* noun) {
  std::uint64_t calls = 0;
  std::string lines;
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].reads == 0) continue;
    calls += tallies[i].reads;
    lines += fmt::format(
        "{:>10} in {:8.3f} s  {}{}\n", tallies[i].reads,
        static_cast<double>(tallies[i].nanoseconds) / 1e9,
        i == H5SLAB_SERVED ? "" : "passed: ", h5slab_verdict_text(static_cast<h5slab_verdict>(i)));
  }
  if (calls == 0) return {};
  return fmt::format("h5slab: served {} of {}\n{}", tallies[H5SLAB_SERVED].reads,
                     counted(calls, noun), lines);
}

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
  if (::pread(file_, &tallies, sizeof tallies, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read the report");
  }
  const std::string text = summary_of(tallies.reads, "read") + summary_of(tallies.writes, "write");
  return !text.empty() ? text
                       : "h5slab: no call to H5Dread or H5Dwrite was seen; those to a static "
                         "libhdf5 cannot be\n";
}

}  // namespace h5slab::tools
