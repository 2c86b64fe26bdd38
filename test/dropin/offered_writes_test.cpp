// A write that is served leaves the values that H5Dwrite does, and any other leaves the file alone.

#include <h5slab_hdf5.h>

#include "support/number_cases.hpp"
#include "support/offers.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

// Twin datasets, of which one is written through offers, and the other by libhdf5 alone.
class WrittenTwins {
 public:
  explicit WrittenTwins(const peer::DatasetSpec& spec, peer::Format format = peer::Format::earliest,
                        slab::hdf5::SmallCalls small_calls = slab::hdf5::SmallCalls::serve)
      : file_(peer::create_file(folder_ / "twins.h5", format)),
        ours_(peer::create_dataset(file_, "ours", spec)),
        theirs_(peer::create_dataset(file_, "theirs", spec)),
        server_(make_server(small_calls)) {}

  // Elements that are not given are random. The offer's dataset is ignored.
  Verdict write(const Offer& offer, ByteVector elements = {}) {
    Offer ours = offer;
    ours.dataset = ours_;
    if (elements.empty()) elements = random_.bytes(ours.make_buffer().size());
    const auto write_to = [&](hid_t dataset) {
      ok(H5Dwrite(dataset, offer.type, offer.memory_space, offer.file_space, offer.transfer_list,
                  elements.data()));
    };
    const Verdict verdict = server_->offer_write({ours.into(nullptr), elements.data()});
    if (verdict != Verdict::served) write_to(ours_);
    write_to(theirs_);
    return verdict;
  }

  Verdict write_box(const Extents& start, const Extents& count) {
    const Id space(H5Dget_space(ours_));
    peer::select(space, start, {}, count);
    return write({.dataset = ours_, .type = Id(H5Dget_type(ours_)), .file_space = space});
  }

  void for_both(const std::function<void(hid_t)>& action) const {
    action(ours_);
    action(theirs_);
  }

  // It compares what is read at once, and after libhdf5 has dropped all that it remembers.
  void require_alike(hid_t selected = H5S_ALL) {
    require_same(contents(ours_, selected), contents(theirs_, selected));
    ours_ = Id();
    theirs_ = Id();
    ours_ = Id(H5Dopen2(file_, "ours", H5P_DEFAULT));
    theirs_ = Id(H5Dopen2(file_, "theirs", H5P_DEFAULT));
    require_same(contents(ours_, H5S_ALL), contents(theirs_, H5S_ALL));
  }

  [[nodiscard]] hid_t ours() const { return ours_; }

 private:
  static ByteVector contents(hid_t dataset, hid_t selected) {
    const Id type(H5Dget_type(dataset));
    const Offer read{.dataset = dataset, .type = type, .file_space = selected};
    return read.read_by_libhdf5(read.make_buffer());
  }

  peer::TemporaryFolder folder_;
  Id file_;
  Id ours_;
  Id theirs_;
  std::unique_ptr<slab::hdf5::Server> server_;
  Random random_{1};
};

peer::DatasetSpec line_to_write(peer::Tweak tweak = shuffle_and_deflate) {
  return {.shape = {1050}, .chunks = {100}, .tweak = std::move(tweak)};
}

peer::DatasetSpec random_filtered_spec(Random& random) {
  static const int kFill = 77;
  const NumberType type = number_types().at(random.below(10));
  peer::DatasetSpec spec{random.one_in(3) ? type.big : type.little};
  for (std::uint64_t rank = random.between(1, 3); rank > 0; --rank) {
    spec.chunks.push_back(random.between(1, 7));
    spec.shape.push_back(spec.chunks.back() + random.between(1, 12));
    spec.max_shape.push_back(random.one_in(2) ? H5S_UNLIMITED : spec.shape.back() + 7);
  }
  spec.tweak = [choices = random.below(32)](hid_t creation) {
    if ((choices & 1U) != 0) ok(H5Pset_shuffle(creation));
    if ((choices & 2U) != 0) ok(H5Pset_deflate(creation, 4));
    if ((choices & 4U) != 0 || (choices & 3U) == 0) ok(H5Pset_fletcher32(creation));
    if ((choices & 8U) != 0) ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &kFill));
    if ((choices & 16U) != 0) ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  };
  return spec;
}

}  // namespace

TEST_CASE("random writes leave libhdf5's values, also past the old edge") {
  int served = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const peer::DatasetSpec spec = random_filtered_spec(random);
    WrittenTwins twins(spec, random.one_in(2) ? peer::Format::latest : peer::Format::earliest);
    for (int i = 0; i < 5; ++i) {
      const bool is_aligned = !random.one_in(4);
      Extents start;
      Extents count;
      for (std::size_t axis = 0; axis < spec.shape.size(); ++axis) {
        const std::uint64_t unit = is_aligned ? spec.chunks[axis] : 1;
        start.push_back(random.below(spec.shape[axis]) / unit * unit);
        count.push_back(std::min(unit * random.between(1, 5), spec.shape[axis] - start.back()));
      }
      const Id in_file(H5Dget_space(twins.ours()));
      peer::select(in_file, start, {}, count);
      const TwinSpace in_memory = random_memory_selection(random, peer::product(count));
      const Verdict verdict =
          twins.write({0, random.one_in(3) ? H5T_NATIVE_SHORT : spec.type,
                       random.one_in(3) ? H5S_ALL : hid_t{in_memory.theirs}, in_file});
      CHECK(verdict != Verdict::error);
      served += verdict == Verdict::served ? 1 : 0;
    }
    Extents grown = spec.shape;
    for (std::uint64_t& extent : grown) extent += 7;
    twins.for_both([&](hid_t dataset) { ok(H5Dset_extent(dataset, peer::Sizes(grown))); });
    twins.require_alike();
  }
  CHECK(served > 200);
}

TEST_CASE("a served write converts numbers as libhdf5 does") {
  Random random(1);
  int served = 0;
  for (const NumberType& stored : number_types()) {
    for (const NumberType& given : number_types()) {
      const ByteVector numbers = awkward_numbers(random, given.little);
      const std::uint64_t count = numbers.size() / H5Tget_size(given.little);
      WrittenTwins twins({stored.little, {count}, {count / 3}, {}, shuffle_and_deflate});
      served += twins.write({0, given.little}, numbers) == Verdict::served ? 1 : 0;
      twins.require_alike();
    }
  }
  CHECK(served >= 80);
}

TEST_CASE("a served write keeps the bytes between fields and after a terminator") {
  const Id text(H5Tcopy(H5T_C_S1));
  ok(H5Tset_size(text, 200));
  const Id record(H5Tcreate(H5T_COMPOUND, 220));
  ok(H5Tinsert(record, "number", 2, H5T_NATIVE_INT));
  ok(H5Tinsert(record, "text", 10, text));
  WrittenTwins twins({record, {50}, {10}, {}, shuffle_and_deflate});
  CHECK(twins.write({0, record}) == Verdict::served);
  twins.require_alike();

  const Id part(H5Tcreate(H5T_COMPOUND, 4));
  ok(H5Tinsert(part, "number", 0, H5T_NATIVE_INT));
  CHECK(twins.write({0, part}) == Verdict::type);
}

TEST_CASE("a served write replaces a chunk that had skipped its filter") {
  // Shuffle keeps the size, with which libhdf5 keeps the old mask too.
  WrittenTwins twins(line_to_write([](hid_t creation) { ok(H5Pset_shuffle(creation)); }));
  const std::vector<int> plain = counting(100);
  for (const hsize_t first : {0, 100}) {
    ok(H5Dwrite_chunk(twins.ours(), H5P_DEFAULT, 1, &first, 400, plain.data()));
  }
  CHECK(twins.write_box({0}, {200}) == Verdict::served);
  const Id last_written = peer::make_space({1050});
  peer::select(last_written, {100}, {}, {100});
  twins.require_alike(last_written);
}

TEST_CASE("only a box of whole chunks is served") {
  WrittenTwins twins(line_to_write());
  CHECK(twins.write_box({100}, {100}) == Verdict::served);
  CHECK(twins.write_box({900}, {150}) == Verdict::served);
  CHECK(twins.write_box({100}, {250}) == Verdict::partial);
  CHECK(twins.write_box({150}, {250}) == Verdict::partial);
  const Id space = peer::make_space({1050});
  peer::select(space, {0}, {3}, {34});
  CHECK(twins.write({.dataset = 0, .file_space = space}) == Verdict::partial);
  twins.require_alike();
}

TEST_CASE("a write is passed where h5slab has nothing to add, or might change values") {
  const auto verdict_with = [](const peer::Tweak& tweak) {
    return WrittenTwins(line_to_write(tweak), peer::Format::latest).write({0});
  };
  CHECK(verdict_with({}) == Verdict::unfiltered);
  CHECK(verdict_with([](hid_t it) { ok(H5Pset_scaleoffset(it, H5Z_SO_INT, 0)); }) ==
        Verdict::filter);
  CHECK(verdict_with([](hid_t it) { ok(H5Pset_filter(it, 300, H5Z_FLAG_OPTIONAL, 0, nullptr)); }) ==
        Verdict::filter);
  CHECK(verdict_with([](hid_t creation) {
          shuffle_and_deflate(creation);
          ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
        }) == Verdict::layout);
  CHECK(verdict_with([](hid_t creation) {
          const int fill = 5;
          shuffle_and_deflate(creation);
          ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
          ok(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
        }) == Verdict::unwritten);

  const Id list(H5Pcreate(H5P_DATASET_XFER));
  ok(H5Pset_data_transform(list, "x / 2"));
  CHECK(WrittenTwins(line_to_write()).write({.dataset = 0, .transfer_list = list}) ==
        Verdict::transfer);

  WrittenTwins live(line_to_write(), peer::Format::latest);
  CHECK(live.write({0}) == Verdict::served);
  ok(H5Fstart_swmr_write(Id(H5Iget_file_id(live.ours()))));
  CHECK(live.write({0}) == Verdict::changing);
}

TEST_CASE("small writes, and those that come back to cached chunks, are left to libhdf5") {
  WrittenTwins twins({.shape = {100000}, .chunks = {5000}, .tweak = shuffle_and_deflate},
                     peer::Format::earliest, slab::hdf5::SmallCalls::pass);
  CHECK(twins.write_box({0}, {5000}) == Verdict::small);
  CHECK(twins.write_box({10000}, {10000}) == Verdict::served);
  CHECK(twins.write_box({10000}, {10000}) == Verdict::small);
  twins.require_alike();
}

TEST_CASE("a bad write fails as it does in libhdf5, and changes nothing") {
  const Sample sample({.shape = {10500}, .chunks = {1000}, .tweak = shuffle_and_deflate});
  const auto server = make_server();
  const std::vector<int> zeros(10500);
  const auto fails = [&](hid_t dataset, hid_t type, hid_t in_memory, const void* buffer) {
    const slab::hdf5::QuietErrors quiet(server->api());
    return h5slab_H5Dwrite(dataset, type, in_memory, H5S_ALL, H5P_DEFAULT, buffer) < 0;
  };
  CHECK(fails(sample.open_with_peer(), H5T_NATIVE_INT, H5S_ALL, zeros.data()));
  const Id dataset(H5Dopen2(peer::open_file(sample.path(), H5F_ACC_RDWR), "x", H5P_DEFAULT));
  CHECK(fails(dataset, H5T_C_S1, H5S_ALL, zeros.data()));
  CHECK(fails(dataset, H5T_NATIVE_INT, peer::make_space({10499}), zeros.data()));
  CHECK(fails(dataset, H5T_NATIVE_INT, H5S_ALL, nullptr));
  std::vector<int> found(10500);
  ok(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  CHECK(found == counting(10500));
}

}  // namespace test
