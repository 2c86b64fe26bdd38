// A read of a virtual dataset is served only where it gives libhdf5's values.

#include <filesystem>

#include "support/offers.hpp"
#include "support/random_selection.hpp"
#include "support/random_virtual.hpp"

namespace test {
namespace {

// "x" has 100 elements of "a.h5", a gap of 100, and 100 of "b.h5".
class TwoSources {
 public:
  TwoSources() {
    write_source("a.h5", {.shape = {100}, .chunks = {30}, .tweak = shuffle_and_deflate});
    write_source("b.h5", {.shape = {100}});
    const auto map = [](hid_t creation) {
      const int fill = -1;
      ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
      const Id space = peer::make_space({300});
      for (const auto& [start, name] : {std::pair(0U, "a.h5"), {200U, "b.h5"}}) {
        peer::select(space, {start}, {}, {100});
        ok(H5Pset_virtual(creation, space, name, "x", peer::make_space({100})));
      }
    };
    peer::create_dataset(peer::create_file(path("top.h5")), "x", {.shape = {300}, .tweak = map});
  }

  void write_source(const std::string& name, const peer::DatasetSpec& spec) const {
    const std::vector<int> values = counting(100, name[0]);
    peer::write_all(peer::create_dataset(peer::create_file(path(name)), "x", spec), values.data(),
                    H5T_NATIVE_INT);
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ / name; }
  [[nodiscard]] Id open() const { return peer::open_dataset(path("top.h5"), "x"); }

 private:
  peer::TemporaryFolder folder_;
};

Verdict verdict_on_first(std::uint64_t count, hid_t dataset) {
  const Id space = peer::make_space({300});
  peer::select(space, {0}, {}, {count});
  return checked_verdict(*make_server(), {.dataset = dataset, .file_space = space});
}

}  // namespace

TEST_CASE("served reads of random virtual datasets give libhdf5's bytes") {
  int served = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const peer::TemporaryFolder folder;
    write_random_virtual(random, folder / "top.h5");
    const Id dataset = peer::open_dataset(folder / "top.h5", "x");
    const auto server = make_server();
    for (int i = 0; i < 3; ++i) {
      const TwinSpace in_file = random_selection(random, peer::shape_of(dataset));
      INFO(in_file.description);
      const Offer offer{dataset, random.one_in(2) ? H5T_NATIVE_INT : H5T_NATIVE_DOUBLE, H5S_ALL,
                        i == 0 ? H5S_ALL : hid_t{in_file.theirs}};
      served += checked_verdict(*server, offer) == Verdict::served ? 1 : 0;
    }
  }
  CHECK(served > 50);
}

TEST_CASE("a source that libhdf5 treats in its own way passes the reads that need it") {
  const TwoSources files;
  CHECK(verdict_on_first(300, files.open()) == Verdict::served);
  Verdict expected = Verdict::layout;
  Id writer;
  SECTION("missing") {
    std::filesystem::remove(files.path("b.h5"));
  }
  SECTION("of another size") {
    files.write_source("b.h5", {.shape = {99}});
  }
  SECTION("of another type") {
    files.write_source("b.h5", {H5T_NATIVE_SHORT, {100}});
  }
  SECTION("being written by this process, without a lock") {
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    ok(H5Pset_file_locking(access, false, true));
    writer = Id(H5Fopen(files.path("b.h5").c_str(), H5F_ACC_RDWR, access));
    // Where libhdf5 cannot read from such a source itself, h5slab looks no further.
    std::vector<int> values(300);
    if (H5Dread(files.open(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0) {
      expected = Verdict::changing;
    }
  }
  CHECK(verdict_on_first(300, files.open()) == expected);
  CHECK(verdict_on_first(200, files.open()) == Verdict::served);
}

TEST_CASE("a virtual dataset is passed if its sources depend on a name or the working folder") {
  const TwoSources files;
  const peer::TemporaryFolder other;
  SECTION("it has a second name") {
    std::filesystem::create_hard_link(files.path("top.h5"), other / "top.h5");
    CHECK(verdict_on_first(300, files.open()) == Verdict::layout);
  }
  SECTION("it is opened through a symbolic link") {
    std::filesystem::create_symlink(files.path("top.h5"), files.path("link.h5"));
    CHECK(verdict_on_first(300, peer::open_dataset(files.path("link.h5"), "x")) == Verdict::layout);
  }
  SECTION("a source lies in the working folder") {
    std::filesystem::rename(files.path("b.h5"), other / "b.h5");
    const ScopedFolder there(other / ".");
    CHECK(verdict_on_first(300, files.open()) == Verdict::layout);
  }
}

TEST_CASE("a virtual dataset with a prefix for its sources is passed") {
  const TwoSources files;
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  ok(H5Pset_virtual_prefix(access, "elsewhere"));
  const Id dataset(H5Dopen2(peer::open_file(files.path("top.h5")), "x", access));
  CHECK(verdict_on_first(300, dataset) == Verdict::layout);
}

TEST_CASE("the sources of a served read can be written as soon as libhdf5 lets go") {
  const TwoSources files;
  const auto server = make_server();
  for (int round = 0; round < 2; ++round) {
    CHECK(checked_verdict(*server, {files.open()}) == Verdict::served);
    const Id file = peer::open_file(files.path("a.h5"), H5F_ACC_RDWR);
    peer::write_all(Id(H5Dopen2(file, "x", H5P_DEFAULT)), counting(100, round).data());
  }
}

TEST_CASE("a source that is replaced or deleted after a read keeps its values, as in libhdf5") {
  const TwoSources files;
  const auto server = make_server();
  const Id dataset = files.open();
  const std::vector<int> expected = [&] {
    std::vector<int> values = counting(100, 'a');
    values.resize(200, -1);
    std::ranges::copy(counting(100, 'b'), std::back_inserter(values));
    return values;
  }();
  std::vector<int> found(300);
  const auto read_by_libhdf5 = [&] {
    ok(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  };
  const auto offer = [&] {
    try {
      return server->offer_read(Offer{dataset}.into(found.data()));
    } catch (const slab::Error&) {
      return Verdict::error;
    }
  };

  const bool is_first_served = GENERATE(true, false);
  is_first_served ? [&] { REQUIRE(offer() == Verdict::served); }() : read_by_libhdf5();
  std::filesystem::remove(files.path("b.h5"));
  if (GENERATE(true, false)) {
    files.write_source("other.h5", {.shape = {100}});
    std::filesystem::rename(files.path("other.h5"), files.path("b.h5"));
  }
  std::ranges::fill(found, 0);
  if (offer() != Verdict::served) read_by_libhdf5();
  CHECK(found == expected);
}

TEST_CASE("a source is passed that took another's name after a passed read, even if it is open") {
  const TwoSources files;
  const auto server = make_server();
  const Id dataset = files.open();
  const Id few = peer::make_space({300});
  peer::select(few, {0}, {200}, {2});
  const Id transform(H5Pcreate(H5P_DATASET_XFER));
  ok(H5Pset_data_transform(transform, "x"));
  const Offer first{.dataset = dataset, .file_space = few, .transfer_list = transform};
  REQUIRE(checked_verdict(*server, first) == Verdict::transfer);
  std::ignore = first.read_by_libhdf5(first.make_buffer());

  std::filesystem::rename(files.path("b.h5"), files.path("a.h5"));
  const Id start = peer::make_space({300});
  peer::select(start, {0}, {}, {100});
  CHECK(checked_verdict(*server, {.dataset = dataset, .file_space = start}) == Verdict::changing);
}

TEST_CASE("a served read leaves a source free that it does not need") {
  const TwoSources files;
  const Id dataset = files.open();
  const Id space = peer::make_space({300});
  peer::select(space, {50}, {100}, {2});
  CHECK(checked_verdict(*make_server(), {.dataset = dataset, .file_space = space}) ==
        Verdict::served);
  CHECK_NOTHROW(peer::open_file(files.path("b.h5"), H5F_ACC_RDWR));
}

TEST_CASE("a small read of a virtual dataset is passed") {
  const TwoSources files;
  CHECK(checked_verdict(*make_server(slab::hdf5::SmallCalls::pass), {files.open()}) ==
        Verdict::small);
}

}  // namespace test
