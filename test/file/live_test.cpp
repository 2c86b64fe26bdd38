// Files that a SWMR writer is appending to.

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/watched_file.hpp"

namespace test {
namespace {

constexpr std::uint64_t kLiveWidth = 7;

// Runs libhdf5 in a child, which appends rows to "x" until it has `rows`.
class LiveWriter {
 public:
  LiveWriter(const std::string& path, const peer::DatasetSpec& spec, std::uint64_t rows) {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    process_ = ::fork();
    if (process_ == 0) {
      ::alarm(60);
      append(path, spec, rows, ends[1]);
    }
    ::close(ends[1]);
    char ready = 0;
    const bool has_started = ::read(ends[0], &ready, 1) == 1;
    ::close(ends[0]);
    REQUIRE(has_started);
  }
  LiveWriter(const LiveWriter&) = delete;
  LiveWriter& operator=(const LiveWriter&) = delete;
  ~LiveWriter() {
    ::kill(process_, SIGKILL);
    ::waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] bool is_running() const { return ::waitpid(process_, nullptr, WNOHANG) == 0; }

 private:
  [[noreturn]] static void append(const std::string& path, const peer::DatasetSpec& spec,
                                  std::uint64_t rows, int ready) try {
    const Id file = peer::create_file(path, peer::Format::latest);
    const Id x = peer::create_dataset(file, "x", spec);
    ok(H5Fstart_swmr_write(file));
    ok(::write(ready, "r", 1));
    Random random(1);
    for (std::uint64_t done = 0; done < rows;) {
      const std::uint64_t more = std::min(random.skewed(30), rows - done);
      ok(H5Dset_extent(x, peer::Sizes({done + more, kLiveWidth})));
      peer::write_box(x, {done, 0}, {more, kLiveWidth},
                      counting(more * kLiveWidth, static_cast<int>(done * kLiveWidth)).data());
      ok(H5Dflush(x));
      done += more;
    }
    for (;;) ::pause();
  } catch (const std::exception&) {
    ::_exit(1);
  }

  pid_t process_;
};

peer::DatasetSpec growing_table() {
  return {.shape = {0, kLiveWidth}, .chunks = {5, 4}, .max_shape = {H5S_UNLIMITED, kLiveWidth}};
}

}  // namespace

TEST_CASE("a dataset reads correctly while libhdf5 appends to it, and refresh sees it grow") {
  constexpr std::uint64_t kRows = 20000;
  peer::DatasetSpec spec = growing_table();
  if (GENERATE(false, true)) spec.max_shape[1] = H5S_UNLIMITED;
  spec.tweak =
      GENERATE(peer::Tweak(), peer::Tweak(shuffle_and_deflate), peer::Tweak(H5Pset_fletcher32));
  const peer::TemporaryFolder folder;
  const LiveWriter writer(folder / "live.h5", spec, kRows);
  const h5slab::File file(folder / "live.h5");
  CHECK(file.info().is_live);
  h5slab::Dataset x = file.dataset("x");
  for (std::uint64_t rows = 0; rows < kRows && writer.is_running();) {
    const std::uint64_t seen = rows - std::min<std::uint64_t>(rows, 8);
    x.refresh();
    rows = x.space().shape()[0];
    const std::vector<int> values =
        x.read<int>(x.space().select_hyperslab({seen, 0}, {}, {rows - seen, kLiveWidth}));
    if (values != counting(values.size(), static_cast<int>(seen * kLiveWidth))) {
      FAIL("wrong values after row " << seen);
    }
  }
  CHECK((x.read<int>() == counting(kRows * kLiveWidth)));
}

TEST_CASE("a torn read is tried again in a live file, and only there") {
  peer::DatasetSpec spec = growing_table();
  spec.tweak = H5Pset_fletcher32;
  const peer::TemporaryFolder folder;
  {
    const LiveWriter writer(folder / "live.h5", spec, 40);
    while (h5slab::File(folder / "live.h5").dataset("x").space().shape()[0] < 40) {
      REQUIRE(writer.is_running());
    }
  }
  for (std::uint64_t nth = 1;; ++nth) {
    WatchedFile watched(folder / "live.h5");
    watched.torn_read = nth;
    REQUIRE(watched.open().dataset("x").read<int>() == counting(40 * kLiveWidth));
    if (watched.reads < nth) break;
  }

  const Sample closed({.shape = {10}, .chunks = {10}, .tweak = H5Pset_fletcher32},
                      peer::Format::latest);
  WatchedFile watched(closed.path());
  const h5slab::Dataset x = watched.open().dataset("x");
  watched.torn_read = watched.reads + 1;
  require_error(H5SLAB_ERROR_CORRUPT, {"checksum"}, [&] { (void)x.read<int>(); });
}

}  // namespace test
