// Who keeps whom out, and what is kept for a reader.

#include <fcntl.h>
#include <sched.h>
#include <sys/shm.h>
#include <unistd.h>

#include <filesystem>

#include "io/live/pinned_file.hpp"
#include "support/live_files.hpp"

namespace test {
namespace {

constexpr std::size_t kIntsPerMiB = (1 << 20) / sizeof(int);

const slab::PageStore& store_of(const h5slab::File& reader) {
  return *reader.get()->now()->pin()->store();
}

std::uint64_t kept_page_count(const h5slab::File& reader) {
  return store_of(reader).next_position() - store_of(reader).ledger().first;
}

bool store_exists(int id) {
  shmid_ds status{};
  return shmctl(id, IPC_STAT, &status) == 0;
}

void overwrite_mib(const h5slab::File& writer, std::uint64_t first, std::uint64_t count,
                   int value) {
  const h5slab::Dataset x = writer.dataset("x");
  x.write(std::vector(count * kIntsPerMiB, value),
          &x.space().select_hyperslab({first * kIntsPerMiB}, {1}, {count * kIntsPerMiB}));
  writer.commit();
}

}  // namespace

TEST_CASE("only a reader that came first, and without swmr, keeps a writer out") {
  const Sample sample({.shape = {10}});
  {
    const h5slab::File first(sample.path());
    CHECK(first.info().holds_commit == 0);
    CHECK(!first.wait_for_commit());
    require_error(H5SLAB_ERROR_LOCKED, {}, [&] { open_hasty_writer(sample.path()); });
  }
  const h5slab::File early = open_with_swmr(sample.path());
  CHECK(early.info().has_writer == 0);
  h5slab::File writer = open_hasty_writer(sample.path());
  CHECK(early.info().has_writer == 1);
  const h5slab::File late = open_as_stranger(sample.path());
  writer.close();
  late.refresh();
  open_hasty_writer(sample.path()).dataset("x").write(counting(10, 1));
  CHECK(late.dataset("x").read<int>() == counting(10));
  CHECK(early.dataset("x").read<int>() == counting(10));
  const std::filesystem::directory_iterator folder(
      std::filesystem::path(sample.path()).parent_path());
  CHECK(std::distance(begin(folder), end(folder)) == 1);
  CHECK(std::filesystem::file_size(sample.path()) == early.info().stated_nbytes);
}

TEST_CASE("a file that libhdf5 is writing is locked, with swmr too") {
  const Sample sample({.shape = {10}});
  const Id writer = peer::open_file(sample.path(), H5F_ACC_RDWR);
  require_error(H5SLAB_ERROR_LOCKED, {"open for writing"}, [&] { open_with_swmr(sample.path()); });
}

TEST_CASE("a reader is stale once more was overwritten than is kept, until it is refreshed") {
  const Sample sample({.shape = {12 * kIntsPerMiB}});
  const h5slab::File slow = open_with_swmr(sample.path(), 4 << 20);
  const h5slab::File quick = open_with_swmr(sample.path(), 4 << 20);
  const h5slab::Dataset x = slow.dataset("x");
  const h5slab::File writer = open_hasty_writer(sample.path());
  const std::uint64_t step = GENERATE(1, 9);
  for (std::uint64_t first = 0; first < 3; ++first) {
    overwrite_mib(writer, first, 1, 1);
    quick.refresh();
  }
  CHECK((x.read<int>() == counting(12 * kIntsPerMiB)));
  for (std::uint64_t first = 3; first < 12; first += step) {
    overwrite_mib(writer, first, step, 1);
    if (step == 1) CHECK(quick.dataset("x").read<int>().at(first * kIntsPerMiB) != 1);
    quick.refresh();
  }
  require_error(H5SLAB_ERROR_STALE, {"max_kept_nbytes"}, [&] { std::ignore = x.read<int>(); });
  slow.refresh();
  overwrite_mib(writer, 0, 2, 2);
  CHECK((x.read<int>() == std::vector(12 * kIntsPerMiB, 1)));
}

TEST_CASE("pages are kept once for an idle reader, and no longer than any reader needs them") {
  const Sample sample({.shape = {4 * kIntsPerMiB}});
  h5slab::File reader = open_with_swmr(sample.path());
  std::optional<h5slab::Dataset> unused = reader.dataset("x");
  const h5slab::File writer = open_hasty_writer(sample.path());
  for (int value = 0; value < 5; ++value) overwrite_mib(writer, 0, 4, value);
  CHECK(kept_page_count(reader) < 1100);
  for (int value = 0; value < 5; ++value) {
    reader.refresh();
    overwrite_mib(writer, 0, 1, value);
  }
  CHECK(kept_page_count(reader) < 600);

  const int id = store_of(reader).id();
  unused.reset();
  reader.close();
  overwrite_mib(writer, 0, 1, 9);
  CHECK(!store_exists(id));
}

TEST_CASE("a reader of another user needs no right to write") {
  if (geteuid() != 0) return skip("changing the user takes root");
  const Sample sample({.shape = {100'000}});
  const std::filesystem::path path = sample.path();
  permissions(path.parent_path(), std::filesystem::perms(0555));
  permissions(path, std::filesystem::perms(0644));
  CHECK(succeeds_in_child([&] {
    REQUIRE(seteuid(65534) == 0);
    const h5slab::File reader = open_with_swmr(path);
    REQUIRE(seteuid(0) == 0);
    open_hasty_writer(path).dataset("x").write(counting(100'000, 1));
    return reader.dataset("x").read<int>() == counting(100'000);
  }));
}

TEST_CASE("a writer that cannot reach a reader's memory makes it stale, and serves the others") {
  if (geteuid() != 0) return skip("changing the user takes root");
  const Sample sample({.shape = {100'000}});
  const std::filesystem::path path = sample.path();
  permissions(path.parent_path(), std::filesystem::perms(0755));
  permissions(path, std::filesystem::perms(0666));
  open_hasty_writer(path).close();  // It loads the module, which the other user may not reach.
  CHECK(succeeds_in_child([&] {
    const h5slab::File unreached = open_with_swmr(path);
    REQUIRE(seteuid(65534) == 0);
    const h5slab::File writer = open_hasty_writer(path);
    const h5slab::File served = open_as_stranger(path);
    for (int first = 1; first < 4; ++first) {
      writer.dataset("x").write(counting(100'000, first));
      writer.commit();
    }
    return !uncached_contents(unreached) && served.dataset("x").read<int>() == counting(100'000);
  }));
}

TEST_CASE("a reader in another IPC namespace finds the file locked") {
  const Sample sample({.shape = {10}});
  const h5slab::File writer = open_hasty_writer(sample.path());
  if (!succeeds_in_child([] { return unshare(CLONE_NEWIPC) == 0; })) {
    return skip("this process may not make a namespace");
  }
  CHECK(succeeds_in_child([&] {
    REQUIRE(unshare(CLONE_NEWIPC) == 0);
    require_error(H5SLAB_ERROR_LOCKED, {"IPC namespace"}, [&] { open_as_stranger(sample.path()); });
    return true;
  }));
}

TEST_CASE("another program's lock on all bytes leaves a writer to itself") {
  const Sample sample({.shape = {10}});
  const slab::Descriptor other(open(sample.path().c_str(), O_RDONLY | O_CLOEXEC));
  struct flock whole{};
  whole.l_type = F_RDLCK;
  REQUIRE(fcntl(other.get(), F_OFD_SETLK, &whole) == 0);
  h5slab::File writer = open_hasty_writer(sample.path());
  writer.dataset("x").write(counting(10, 1));
  require_error(H5SLAB_ERROR_LOCKED, {}, [&] { open_as_stranger(sample.path()); });
  writer.close();
  CHECK(sample.open().read<int>() == counting(10, 1));
}

}  // namespace test
