// A read that is served gives the bytes that H5Dread gives.

#include <h5slab_hdf5.h>

#include <atomic>
#include <thread>

#include "dropin/spaces.hpp"
#include "support/device_reads.hpp"
#include "support/number_cases.hpp"
#include "support/offers.hpp"

namespace test {
namespace {

Sample sample_of(hid_t type, const ByteVector& elements) {
  return Sample([&](hid_t file) {
    const peer::DatasetSpec spec{.type = type, .shape = {elements.size() / H5Tget_size(type)}};
    peer::write_all(peer::create_dataset(file, "x", spec), elements.data());
  });
}

// Some of the fields "a" to "d", with gaps. Those of one name have the same type more often than
// not.
Id random_record_type(Random& random, bool has_all) {
  const Id text(H5Tcopy(H5T_C_S1));
  ok(H5Tset_size(text, 3));
  const std::array<hid_t, 4> usual{H5T_NATIVE_INT, H5T_NATIVE_SHORT, text, H5T_STD_I64BE};
  Id type(H5Tcreate(H5T_COMPOUND, 64));
  std::size_t end = 0;
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (!has_all && end > 0 && random.one_in(4)) continue;
    const hid_t field = random.one_in(6) && usual[i] != text ? H5T_NATIVE_LONG : usual[i];
    end += i == 1 ? 2 : random.one_of({0, 0, 0, 0, 1});
    ok(H5Tinsert(type, std::string(1, static_cast<char>('a' + i)).c_str(), end, field));
    end += H5Tget_size(field);
  }
  ok(H5Tset_size(type, end + random.one_of({0, 0, 5})));
  if (random.one_in(4)) ok(H5Tpack(type));
  return type;
}

}  // namespace

TEST_CASE("random calls to H5Dread are served with its bytes, but for two known reasons") {
  const auto server = make_server();
  for_each_seed(100, [&](Random& random) {
    for_random_offers(random, [&](const Offer& offer) {
      Verdict expected = Verdict::served;
      if (offer.memory_space != H5S_ALL &&
          H5Sget_select_type(offer.memory_space) == H5S_SEL_POINTS) {
        expected = Verdict::selection;
      }
      const Id stored(H5Dget_type(offer.dataset));
      const Verdict verdict = checked_verdict(*server, offer);
      const bool may_be_disputed =
          H5Tget_class(stored) == H5T_FLOAT && H5Tequal(stored, offer.type) == 0;
      if (!may_be_disputed || verdict != Verdict::type) REQUIRE(verdict == expected);
    });
  });
}

TEST_CASE("a served conversion gives libhdf5's bits for every awkward number") {
  const auto server = make_server();
  const std::vector<Id> types = all_number_types();
  for_each_seed(1, [&](Random& random) {
    std::size_t served = 0;
    for (std::size_t from = 0; from < types.size(); ++from) {
      const Sample sample = sample_of(types[from], awkward_numbers(random, types[from]));
      const Id dataset = sample.open_with_peer();
      for (std::size_t to = 0; to < types.size(); ++to) {
        INFO(to_text(*our_type(types[from])) << " to " << to_text(*our_type(types[to])));
        const Verdict verdict = checked_verdict(*server, {dataset, types[to]});
        REQUIRE((verdict == Verdict::served || (verdict == Verdict::type && from != to)));
        served += verdict == Verdict::served ? 1 : 0;
      }
    }
    CHECK(served > 300);
  });
}

TEST_CASE("served records match libhdf5's between the fields too") {
  const auto server = make_server();
  int converted = 0;
  for_each_seed(200, [&](Random& random) {
    const Id stored = random_record_type(random, true);
    const Sample sample([&](hid_t file) {
      const Id dataset = peer::create_dataset(file, "x", {stored, {40}, {10}});
      const std::uint64_t count = random.one_of({0, 15, 40, 40, 40, 40});
      peer::write_box(dataset, {0}, {count}, random.bytes(40 * H5Tget_size(stored)).data());
    });
    const Id dataset = sample.open_with_peer();
    REQUIRE(checked_verdict(*server, {dataset, stored}) == Verdict::served);
    const Id wanted = random_record_type(random, false);
    converted += checked_verdict(*server, {dataset, wanted}) == Verdict::served ? 1 : 0;
  });
  CHECK(converted > 0);
}

TEST_CASE("the reach of a call ends with the last element that H5Dread writes") {
  const auto server = make_server();
  for_each_seed(20, [&](Random& random) {
    for_random_offers(random, [&](const Offer& offer) {
      const std::size_t nbytes = offer.make_buffer().size();
      const ByteVector over_zeros = offer.read_by_libhdf5(ByteVector(nbytes, 0));
      const ByteVector over_ones = offer.read_by_libhdf5(ByteVector(nbytes, 0xff));
      std::size_t end = nbytes;
      while (end > 0 && over_zeros[end - 1] != over_ones[end - 1]) --end;
      CHECK(reach_of(server->api(), offer.into(nullptr)) * H5Tget_size(offer.type) == end);
    });
  });
}

TEST_CASE("threads share h5slab_H5Dread if they can share libhdf5", "[threads]") {
  hbool_t is_safe = false;
  ok(H5is_library_threadsafe(&is_safe));
  if (!is_safe) return skip("this libhdf5 is not thread-safe");
  const Sample sample({.shape = {100000}, .chunks = {5000}, .tweak = shuffle_and_deflate});
  const Id shared = sample.open_with_peer();
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 10; ++i) {
        const Id own = sample.open_with_peer();
        std::vector<int> found(100000);
        const herr_t status = h5slab_H5Dread(i % 2 == 0 ? own : shared, H5T_NATIVE_INT, H5S_ALL,
                                             H5S_ALL, H5P_DEFAULT, found.data());
        if (status == 0 && found == counting(100000)) ++right;
      }
    });
  }
  threads.clear();
  CHECK(right == 40);
}

TEST_CASE("h5slab_H5Dread_device leaves device memory as H5Dread leaves the host's", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(60, [](Random& random) {
    for_random_offers(random, [](const Offer& offer) {
      const ByteVector before = offer.make_buffer();
      const h5slab::DeviceBuffer on_device(before.size());
      on_device.copy_from(before.data());
      REQUIRE(h5slab_H5Dread_device(offer.dataset, offer.type, offer.memory_space, offer.file_space,
                                    H5P_DEFAULT, on_device.get(), nullptr) == 0);
      require_same(download(on_device.get(), before.size()), offer.read_by_libhdf5(before));
    });
  });
}

TEST_CASE("without a GPU, h5slab_H5Dread_device fails and says why") {
  if (h5slab::device_count() > 0) return skip("there is a GPU");
  const Sample sample({.shape = {4}});
  std::vector<int> buffer(4, -1);
  CHECK(h5slab_H5Dread_device(sample.open_with_peer(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL,
                              H5P_DEFAULT, buffer.data(), nullptr) < 0);
  CHECK(std::string(h5slab_last_error()).find("no device") != std::string::npos);
  CHECK(buffer == std::vector<int>(4, -1));
}

}  // namespace test
