// What is passed to libhdf5, and that an offer leaves no trace there.

#include <h5slab_hdf5.h>

#include <filesystem>
#include <fstream>

#include "dropin/spaces.hpp"
#include "support/offers.hpp"

namespace test {
namespace {

peer::DatasetSpec compressed_line(std::uint64_t length = 1000, std::uint64_t chunk = 100) {
  return {.shape = {length}, .chunks = {chunk}, .tweak = shuffle_and_deflate};
}

Verdict verdict_on(const Offer& offer) {
  return checked_verdict(*make_server(), offer);
}

Id open_with_access(const Sample& sample, const peer::Tweak& tweak) {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  tweak(access);
  return Id(H5Fopen(sample.path().c_str(), H5F_ACC_RDONLY, access));
}

Id open_x(hid_t parent, const char* name = "x") {
  return Id(H5Dopen2(parent, name, H5P_DEFAULT));
}

// Counts the times that libhdf5 would have printed its errors.
class CountedErrors {
 public:
  CountedErrors() {
    H5Eget_auto2(H5E_DEFAULT, &handler_, &context_);
    H5Eset_auto2(
        H5E_DEFAULT, [](hid_t, void* count) { return ++*static_cast<int*>(count); }, &count_);
  }
  CountedErrors(const CountedErrors&) = delete;
  CountedErrors& operator=(const CountedErrors&) = delete;
  ~CountedErrors() { H5Eset_auto2(H5E_DEFAULT, handler_, context_); }

  int take() { return std::exchange(count_, 0); }

 private:
  H5E_auto2_t handler_ = nullptr;
  void* context_ = nullptr;
  int count_ = 0;
};

}  // namespace

TEST_CASE("a file that may change is passed") {
  const Sample sample(compressed_line(), peer::Format::latest);
  SECTION("open for writing, even through another handle") {
    const Id writer = peer::open_file(sample.path(), H5F_ACC_RDWR);
    CHECK(verdict_on({open_x(writer)}) == Verdict::changing);
    CHECK(verdict_on({sample.open_with_peer()}) == Verdict::changing);
  }
  SECTION("open for SWMR") {
    const Id file = peer::open_file(sample.path(), H5F_ACC_RDONLY | H5F_ACC_SWMR_READ);
    CHECK(verdict_on({open_x(file)}) == Verdict::changing);
  }
  SECTION("longer than it says") {
    std::ofstream(sample.path(), std::ios::app) << "more";
    CHECK(verdict_on({sample.open_with_peer()}) == Verdict::changing);
  }
  SECTION("changed by someone who takes no lock") {
    const auto server = make_server();
    const Id dataset = sample.open_with_peer();
    CHECK(checked_verdict(*server, {dataset}) == Verdict::served);
    std::ofstream(sample.path(), std::ios::app) << "more";
    CHECK(checked_verdict(*server, {dataset}) == Verdict::changing);
  }
}

TEST_CASE("other drivers are passed") {
  const Sample sample(compressed_line());
  const peer::Tweak driver =
      GENERATE(peer::Tweak([](hid_t access) { ok(H5Pset_fapl_core(access, 4096, false)); }),
               peer::Tweak([](hid_t access) { ok(H5Pset_fapl_stdio(access)); }));
  CHECK(verdict_on({open_x(open_with_access(sample, driver))}) == Verdict::driver);
}

TEST_CASE("external storage is passed") {
  const peer::TemporaryFolder folder;
  const Sample sample([&](hid_t file) {
    const std::string raw = folder / "raw";
    const auto outside = [&](hid_t creation) {
      ok(H5Pset_external(creation, raw.c_str(), 0, 4000));
    };
    peer::write_all(peer::create_dataset(file, "external", {.shape = {1000}, .tweak = outside}),
                    counting(1000).data());
  });
  CHECK(verdict_on({sample.open_with_peer("external")}) == Verdict::layout);
}

TEST_CASE("a filter that either library lacks is passed") {
  ok(H5PLset_loading_state(0));
  const int id = GENERATE(300, int{H5SLAB_FILTER_LZ4});
  if (H5Zfilter_avail(id) > 0) ok(H5Zunregister(id));
  const auto add = [id](hid_t creation) {
    ok(H5Pset_filter(creation, id, H5Z_FLAG_OPTIONAL, 0, nullptr));
  };
  const Sample sample({.shape = {1000}, .chunks = {100}, .tweak = add});
  CHECK(verdict_on({sample.open_with_peer()}) == Verdict::filter);
  ok(H5PLset_loading_state(H5PL_ALL_PLUGIN));
}

TEST_CASE("scale-offset is served, unless libhdf5 refuses some of its sound chunks") {
  const auto add = [](hid_t creation) { ok(H5Pset_scaleoffset(creation, H5Z_SO_INT, 0)); };
  const Sample sample({.shape = {1000}, .chunks = {100}, .tweak = add});
  const slab::hdf5::Version version{H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE};
  const bool refuses = version[0] == 1 && version >= slab::hdf5::Version{1, 14, 4};
  CHECK(verdict_on({sample.open_with_peer()}) == (refuses ? Verdict::filter : Verdict::served));
}

TEST_CASE("types that become pointers or handles are passed") {
  const Id text(H5Tcopy(H5T_C_S1));
  ok(H5Tset_size(text, H5T_VARIABLE));
  const Id list(H5Tvlen_create(H5T_NATIVE_INT));
  const Id record(H5Tcreate(H5T_COMPOUND, 8));
  ok(H5Tinsert(record, "to", 0, H5T_STD_REF_OBJ));
  for (const hid_t type : std::array<hid_t, 4>{text, list, record, H5T_STD_REF_DSETREG}) {
    const Sample sample([&](hid_t file) { peer::create_dataset(file, "x", {type, {50}}); });
    CHECK(verdict_on({sample.open_with_peer(), type}) == Verdict::type);
  }
}

TEST_CASE("a transfer list is served unless it changes the result") {
  const Sample sample(compressed_line());
  const Id dataset = sample.open_with_peer();
  const Id list(H5Pcreate(H5P_DATASET_XFER));
  const Offer offer{.dataset = dataset, .transfer_list = list};
  CountedErrors errors;
  CHECK(verdict_on(offer) == Verdict::served);
  SECTION("a transform") {
    ok(H5Pset_data_transform(list, "2 * x"));
  }
  SECTION("no room to convert in") {
    ok(H5Pset_buffer(list, 2, nullptr, nullptr));
  }
  SECTION("a callback") {
    const auto decline = [](H5T_conv_except_t, hid_t, hid_t, void*, void*, void*) {
      return H5T_CONV_UNHANDLED;
    };
    ok(H5Pset_type_conv_cb(list, decline, nullptr));
  }
  CHECK(verdict_on(offer) == Verdict::transfer);
  CHECK(errors.take() == 0);
}

#ifndef H5_NO_DEPRECATED_SYMBOLS
TEST_CASE("an error handler of HDF5 1.6 is set aside and restored too") {
  const Sample sample(compressed_line());
  const Id dataset = sample.open_with_peer();
  const Id list(H5Pcreate(H5P_DATASET_XFER));
  const CountedErrors restored_at_the_end;
  int errors = 0;
  ok(H5Eset_auto1([](void* count) { return ++*static_cast<int*>(count); }, &errors));
  CHECK(verdict_on({.dataset = dataset, .transfer_list = list}) == Verdict::served);
  CHECK(errors == 0);
  H5Dget_space(list);
  CHECK(errors == 1);
}
#endif

TEST_CASE("unwritten chunks without a fill value are passed, and their neighbours served") {
  const peer::Tweak no_fill = GENERATE(
      peer::Tweak([](hid_t creation) { ok(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER)); }),
      peer::Tweak(
          [](hid_t creation) { ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, nullptr)); }));
  const Sample sample([&](hid_t file) {
    const Id x =
        peer::create_dataset(file, "x", {.shape = {100}, .chunks = {10}, .tweak = no_fill});
    peer::write_box(x, {0}, {50}, counting(50).data());
  });
  const Id dataset = sample.open_with_peer();
  const Id written = peer::make_space({100});
  peer::select(written, {0}, {}, {50});
  CHECK(verdict_on({dataset}) == Verdict::unwritten);
  CHECK(verdict_on({.dataset = dataset, .file_space = written}) == Verdict::served);
}

TEST_CASE("a file space of another shape is passed") {
  const Sample sample({.shape = {10, 10}});
  const Id space = peer::make_space({5, 5});
  CHECK(verdict_on({.dataset = sample.open_with_peer(), .file_space = space}) ==
        Verdict::selection);
}

TEST_CASE("a selection with an offset is passed, and its reach includes the offset") {
  const hssize_t offset = GENERATE(-4, 5);
  const Sample sample({.shape = {100}});
  const Id dataset = sample.open_with_peer();
  const Id moved = peer::make_space({100});
  peer::select(moved, {10}, {2}, {3});
  SECTION("regular") {}
  SECTION("irregular") {
    peer::select(moved, {10}, {}, {2}, {}, H5S_SELECT_SET);
    peer::select(moved, {14}, {}, {1}, {}, H5S_SELECT_OR);
  }
  SECTION("points") {
    ok(H5Sselect_elements(moved, H5S_SELECT_SET, 3, peer::Sizes({12, 14, 10})));
  }
  ok(H5Soffset_simple(moved, &offset));
  const Id plain = peer::make_space({100});
  peer::select(plain, {0}, {}, {3});
  const Offer into_moved{dataset, H5T_NATIVE_INT, moved, plain};
  CHECK(verdict_on(into_moved) == Verdict::selection);
  CHECK(verdict_on({dataset, H5T_NATIVE_INT, plain, moved}) == Verdict::selection);
  CHECK(reach_of(make_server()->api(), into_moved.into(nullptr)) == 15 + offset);
}

#ifdef H5S_BLOCK
TEST_CASE("H5S_BLOCK is a dense memory space") {
  const Sample sample(compressed_line());
  const Id space = peer::make_space({1000});
  peer::select(space, {1}, {10}, {100});
  CHECK(verdict_on({sample.open_with_peer(), H5T_NATIVE_INT, H5S_BLOCK, space}) == Verdict::served);
}
#endif

TEST_CASE("a read is served where that saves time") {
  const auto server = make_server(slab::hdf5::SmallCalls::pass);
  const auto verdict = [&](const Sample& sample, std::uint64_t stride, std::uint64_t count) {
    const Id dataset = sample.open_with_peer();
    const Id space(H5Dget_space(dataset));
    peer::select(space, {0}, {stride}, {count});
    return checked_verdict(*server, {.dataset = dataset, .file_space = space});
  };
  const Sample compressed(compressed_line(100000, 20000));
  CHECK(verdict(compressed, 1, 1) == Verdict::small);
  CHECK(verdict(compressed, 1, 100) == Verdict::served);
  CHECK(verdict(compressed, 1, 100000) == Verdict::served);
  const Sample contiguous({.shape = {100000}});
  CHECK(verdict(contiguous, 1, 10000) == Verdict::small);
  CHECK(verdict(contiguous, 2, 50000) == Verdict::served);
  CHECK(verdict(Sample({.shape = {100000}, .chunks = {100}}), 1000, 100) == Verdict::served);
}

TEST_CASE("small reads go to libhdf5's cache once they come back to a chunk") {
  const auto server = make_server(slab::hdf5::SmallCalls::pass);
  const Sample sample(compressed_line(100000, 20000));
  const Id dataset = sample.open_with_peer();
  const auto verdict = [&](std::uint64_t start, std::uint64_t count) {
    const Id space(H5Dget_space(dataset));
    peer::select(space, {start}, {}, {count});
    return checked_verdict(*server, {.dataset = dataset, .file_space = space});
  };
  CHECK(verdict(0, 100) == Verdict::served);
  CHECK(verdict(40000, 100) == Verdict::served);
  CHECK(verdict(40100, 100) == Verdict::small);
  CHECK(verdict(60000, 100) == Verdict::small);
  CHECK(verdict(0, 100000) == Verdict::served);
}

TEST_CASE("a bad call fails as it does in libhdf5, with one report") {
  const Sample sample(compressed_line(100000, 10000));
  const Id dataset = sample.open_with_peer();
  const Id beyond = peer::make_space({100000});
  peer::select(beyond, {1}, {}, {100000});
  const Id before_start = peer::make_space({100000});
  peer::select(before_start, {0}, {}, {90000});
  const hssize_t back = -1;
  ok(H5Soffset_simple(before_start, &back));
  const Id too_few = peer::make_space({99999});
  const hid_t nothing = 12345;
  std::vector<int> buffer(100001);
  CountedErrors errors;
  for (const Offer& call :
       {Offer{nothing}, Offer{beyond}, Offer{dataset, nothing}, Offer{dataset, H5T_C_S1},
        Offer{dataset, H5T_NATIVE_INT, too_few}, Offer{.dataset = dataset, .memory_space = nothing},
        Offer{.dataset = dataset, .file_space = dataset},
        Offer{.dataset = dataset, .file_space = beyond},
        Offer{.dataset = dataset, .file_space = before_start},
        Offer{.dataset = dataset, .transfer_list = dataset}}) {
    CHECK(h5slab_H5Dread(call.dataset, call.type, call.memory_space, call.file_space,
                         call.transfer_list, buffer.data()) < 0);
    CHECK(errors.take() == 1);
  }
  CHECK(h5slab_H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, nullptr) < 0);
  CHECK(errors.take() == 1);
}

TEST_CASE("a damaged chunk gives libhdf5's error") {
  const Sample sample(compressed_line(100000, 10000));
  ByteVector bytes = load_file(sample.path());
  bytes.at(sample.open().find_chunk({50000}).offset) ^= 0xffU;
  save_file(sample.path(), bytes);
  const Id dataset = sample.open_with_peer();
  std::vector<int> buffer(100000);
  CountedErrors errors;
  CHECK(h5slab_libhdf5_offer_read(h5slab_libhdf5_linked(), dataset, H5T_NATIVE_INT, H5S_ALL,
                                  H5S_ALL, H5P_DEFAULT, buffer.data()) == H5SLAB_PASSED_ERROR);
  CHECK(std::string(h5slab_last_error()).find("chunk at (50000)") != std::string::npos);
  CHECK(h5slab_H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer.data()) < 0);
  CHECK(errors.take() == 1);
}

TEST_CASE("the dataset's own file is read, however it was reached") {
  const Sample inner(compressed_line(), peer::Format::earliest,
                     [](hid_t creation) { ok(H5Pset_userblock(creation, 512)); });
  const Sample outer([&](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", compressed_line()), counting(1000, 7).data());
    peer::create_group(file, "mount");
    ok(H5Lcreate_external(inner.path().c_str(), "x", file, "link", H5P_DEFAULT, H5P_DEFAULT));
  });
  const H5F_close_degree_t degree = GENERATE(H5F_CLOSE_WEAK, H5F_CLOSE_SEMI, H5F_CLOSE_STRONG);
  const auto closing = [degree](hid_t access) { ok(H5Pset_fclose_degree(access, degree)); };
  const Id file = open_with_access(outer, closing);
  SECTION("by an external link") {
    CHECK(verdict_on({open_x(file, "link")}) == Verdict::served);
  }
  SECTION("by a mount") {
    const Id child = open_with_access(inner, closing);
    ok(H5Fmount(file, "mount", child, H5P_DEFAULT));
    CHECK(verdict_on({open_x(file, "mount/x")}) == Verdict::served);
    ok(H5Funmount(file, "mount"));
  }
  SECTION("after another has taken its name") {
    std::filesystem::rename(inner.path(), outer.path());
    CHECK(verdict_on({open_x(file)}) == Verdict::served);
  }
}

TEST_CASE("nothing of a file stays open, locked or cached once libhdf5 has closed it") {
  const auto count_descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const Sample sample(compressed_line());
  const auto server = make_server();
  const auto descriptors = count_descriptors();
  const auto objects = H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL);
  for (int round = 0; round < 20; ++round) {
    REQUIRE(checked_verdict(*server, {sample.open_with_peer()}) == Verdict::served);
    REQUIRE(count_descriptors() == descriptors);
    REQUIRE(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL) == objects);
    peer::write_all(open_x(peer::open_file(sample.path(), H5F_ACC_RDWR)),
                    counting(1000, round).data());
  }
  CHECK(server->known().size() == 1);
}

TEST_CASE("an identifier that H5close has freed may come to mean another dataset") {
  const Sample sample([](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", compressed_line()), counting(1000).data());
    peer::write_all(peer::create_dataset(file, "y", compressed_line()), counting(1000, 7).data());
  });
  CHECK(succeeds_in_child([&] {
    const auto server = make_server();
    const auto read_after_restart = [&](const char* name, int first) {
      H5close();
      const Id dataset = sample.open_with_peer(name);
      std::vector<int> found(1000);
      const bool is_right =
          server->offer_read(Offer{dataset}.into(found.data())) == Verdict::served &&
          found == counting(1000, first);
      return is_right ? hid_t{dataset} : -1;
    };
    const hid_t first = read_after_restart("x", 0);
    return first >= 0 && read_after_restart("y", 7) == first;
  }));
}

TEST_CASE("attaching needs a whole libhdf5, and gives one handle for each") {
  const h5slab_libhdf5* handle = nullptr;
  require_error(H5SLAB_ERROR_UNSUPPORTED, {"lacks H5Tencode"}, [&] {
    const auto all_but_one = [](const char* name, void* /*context*/) {
      return std::string_view(name) == "H5Tencode" ? nullptr : h5slab_find_linked(name, nullptr);
    };
    h5slab::check(h5slab_libhdf5_attach(all_but_one, nullptr, &handle));
  });
  CHECK(h5slab_libhdf5_offer_read(handle, 0, 0, 0, 0, 0, nullptr) == H5SLAB_PASSED_LIBRARY);
  h5slab::check(h5slab_libhdf5_attach(h5slab_find_linked, nullptr, &handle));
  CHECK(handle == h5slab_libhdf5_linked());
}

}  // namespace test
