// What a program has changed in libhdf5, or in the processor, stays in force.
//
// Each test makes its changes in a child, since some cannot be undone.

#include <cfenv>
#include <limits>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "support/number_cases.hpp"
#include "support/offers.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

void check_in_child(const std::function<void()>& checks) {
  CHECK(succeeds_in_child([&] {
    checks();
    return true;
  }));
}

// It takes every pair of types, and leaves the bytes as they are.
herr_t convert_nothing(hid_t /*from*/, hid_t /*to*/, H5T_cdata_t* /*state*/, std::size_t /*count*/,
                       std::size_t /*stride*/, std::size_t /*background_stride*/, void* /*buffer*/,
                       void* /*background*/, hid_t /*transfer_list*/) {
  return 0;
}

herr_t decline_conversion(hid_t /*from*/, hid_t /*to*/, H5T_cdata_t* /*state*/,
                          std::size_t /*count*/, std::size_t /*stride*/,
                          std::size_t /*background_stride*/, void* /*buffer*/, void* /*background*/,
                          hid_t /*transfer_list*/) {
  return -1;
}

// One dataset, whose reads all go to one server.
class Reads {
 public:
  Reads(hid_t type, const ByteVector& elements)
      : sample_([&](hid_t file) {
          const peer::DatasetSpec spec{type, {elements.size() / H5Tget_size(type)}};
          peer::write_all(peer::create_dataset(file, "x", spec), elements.data());
        }) {}

  explicit Reads(hid_t type) : Reads(type, Random(1).bytes(50 * H5Tget_size(type))) {}

  [[nodiscard]] Verdict as(hid_t type) const { return checked_verdict(*server_, {dataset_, type}); }

 private:
  Sample sample_;
  Id dataset_ = sample_.open_with_peer();
  std::unique_ptr<slab::hdf5::Server> server_ = make_server();
};

Id pair_of(hid_t first, hid_t second) {
  Id type(H5Tcreate(H5T_COMPOUND, H5Tget_size(first) + H5Tget_size(second)));
  ok(H5Tinsert(type, "first", 0, first));
  ok(H5Tinsert(type, "second", H5Tget_size(first), second));
  return type;
}

}  // namespace

TEST_CASE("a conversion passes from when the program registers its own") {
  const auto [from, to] = GENERATE(
      std::pair(H5T_NATIVE_INT, H5T_NATIVE_SHORT), std::pair(H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE),
      std::pair(H5T_STD_I32BE, H5T_NATIVE_INT), std::pair(H5T_STD_I16BE, H5T_NATIVE_FLOAT));
  const Reads numbers(from);
  const Reads records(pair_of(H5T_NATIVE_UCHAR, from));
  const Id record = pair_of(H5T_NATIVE_UCHAR, to);
  check_in_child([&, from = from, to = to] {
    CHECK(numbers.as(to) == Verdict::served);
    CHECK(records.as(record) == Verdict::served);
    ok(H5Tregister(H5T_PERS_HARD, "own", from, to, convert_nothing));
    CHECK(numbers.as(to) == Verdict::type);
    CHECK(records.as(record) == Verdict::type);
    CHECK(numbers.as(from) == Verdict::served);
    CHECK(records.as(pair_of(H5T_NATIVE_USHORT, from)) == Verdict::served);
  });
}

TEST_CASE("a soft conversion passes only the reads that it takes") {
  const Reads swapped(H5T_STD_I32BE);
  const Reads native(H5T_NATIVE_INT);
  const Reads records(pair_of(H5T_NATIVE_INT, H5T_NATIVE_INT));
  const Id record = pair_of(H5T_NATIVE_LONG, H5T_NATIVE_INT);
  check_in_child([&] {
    // libhdf5 2.2 reports a failure if it declines a pair that is in use, and keeps it all the
    // same.
    H5Tregister(H5T_PERS_SOFT, "declines", H5T_NATIVE_INT, H5T_NATIVE_INT, decline_conversion);
    CHECK(swapped.as(H5T_NATIVE_LONG) == Verdict::served);
    ok(H5Tregister(H5T_PERS_SOFT, "own", H5T_NATIVE_INT, H5T_NATIVE_INT, convert_nothing));
    CHECK(swapped.as(H5T_NATIVE_LONG) == Verdict::type);
    CHECK(native.as(H5T_NATIVE_LONG) == Verdict::served);
    ok(H5Tunregister(H5T_PERS_SOFT, "own", -1, -1, nullptr));
    CHECK(swapped.as(H5T_NATIVE_LONG) == Verdict::served);

    CHECK(records.as(record) == Verdict::served);
    ok(H5Tregister(H5T_PERS_SOFT, "own", record, record, convert_nothing));
    CHECK(records.as(record) == Verdict::type);
  });
}

TEST_CASE("one of libhdf5's conversions passes where it was registered for other types") {
  const Reads numbers(H5T_NATIVE_INT);
  check_in_child([&] {
    H5T_cdata_t* state = nullptr;
    const H5T_conv_t other = H5Tfind(H5T_NATIVE_INT, H5T_NATIVE_INT, &state);
    ok(H5Tregister(H5T_PERS_HARD, "borrowed", H5T_NATIVE_INT, H5T_NATIVE_UINT, other));
    CHECK(numbers.as(H5T_NATIVE_UINT) == Verdict::type);
  });
}

TEST_CASE("whatever is unregistered, a served read has libhdf5's bits") {
  const char* name = GENERATE("", "ibo(opt)", "fbo(opt)", "i_i", "i_f", "f_f");
  CAPTURE(name);
  check_in_child([&] {
    std::vector<hid_t> types;
    for (const NumberType& type : number_types()) {
      types.insert(types.end(), {type.little, type.big});
    }
    Random random(1);
    std::vector<std::unique_ptr<Reads>> sources;
    sources.reserve(types.size());
    for (const hid_t type : types) {
      sources.push_back(std::make_unique<Reads>(type, awkward_numbers(random, type)));
    }
    const auto count_served = [&] {
      int served = 0;
      for (const auto& source : sources) {
        for (const hid_t to : types) served += source->as(to) == Verdict::served ? 1 : 0;
      }
      return served;
    };
    const int at_first = count_served();
    ok(H5Tunregister(*name == '\0' ? H5T_PERS_HARD : H5T_PERS_SOFT, name, -1, -1, nullptr));
    const int afterwards = count_served();
    CHECK(afterwards < at_first);
    CHECK(afterwards >= std::ssize(types));
  });
}

TEST_CASE("floats are converted by libhdf5 once the program has changed the arithmetic") {
  Random random(1);
  const Reads doubles(H5T_NATIVE_DOUBLE, awkward_numbers(random, H5T_NATIVE_DOUBLE));
  const Reads swapped(H5T_STD_I64BE);
  std::vector<std::function<void()>> changes{[] { std::fesetround(FE_UPWARD); }};
#ifdef __SSE__  // Arm's processors need not be able to trap.
  changes.emplace_back([] { ::feenableexcept(FE_OVERFLOW); });
  changes.emplace_back([] { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); });
#endif
  for (const auto& change : changes) {
    check_in_child([&] {
      CHECK(doubles.as(H5T_NATIVE_FLOAT) == Verdict::served);
      std::feclearexcept(FE_ALL_EXCEPT);
      change();
      CHECK(doubles.as(H5T_NATIVE_FLOAT) == Verdict::type);
      CHECK(swapped.as(H5T_NATIVE_FLOAT) == Verdict::type);
      CHECK(swapped.as(H5T_NATIVE_INT) == Verdict::served);
      CHECK(doubles.as(H5T_IEEE_F64BE) == Verdict::served);
    });
  }
}

TEST_CASE("a plugin's filter passes while the program has registered its own in that place") {
  const int id = GENERATE(H5SLAB_FILTER_LZ4, H5SLAB_FILTER_ZSTD);
  if (H5Zfilter_avail(id) <= 0) return skip("libhdf5 has no plugins");
  if (make_server()->api().version >= slab::hdf5::kFirstUnseenVersion) {
    return skip("this libhdf5 is too new for us to tell whose a filter is");
  }
  const auto add = [id](hid_t creation) { ok(H5Pset_filter(creation, id, 0, 0, nullptr)); };
  const Sample sample({.shape = {10000}, .chunks = {5000}, .tweak = add});
  check_in_child([&] {
    const auto server = make_server();
    {
      const Id dataset = sample.open_with_peer();
      CHECK(checked_verdict(*server, {dataset}) == Verdict::served);
      H5Z_class2_t own{H5Z_CLASS_T_VERS, id, 1, 1, "own", nullptr, nullptr, nullptr};
      own.filter = [](unsigned, std::size_t, const unsigned*, std::size_t nbytes, std::size_t*,
                      void**) { return nbytes; };
      ok(H5Zregister(&own));
      CHECK(checked_verdict(*server, {dataset}) == Verdict::filter);
      CHECK(checked_verdict(*server, {sample.open_with_peer()}) == Verdict::filter);
    }
    ok(H5Zunregister(id));
    CHECK(checked_verdict(*server, {sample.open_with_peer()}) == Verdict::served);
  });
}

}  // namespace test
