#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "base/bytes.hpp"
#include "fuzz/explore.hpp"
#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

std::size_t position_of(const ByteVector& bytes, std::string_view text, std::size_t from = 0) {
  const std::size_t at = slab::as_text(bytes).find(text, from);
  REQUIRE(at != std::string_view::npos);
  return at;
}

void edit_file(const Sample& sample, const std::function<void(ByteVector&)>& edit) {
  ByteVector bytes = load_file(sample.path());
  edit(bytes);
  save_file(sample.path(), bytes);
}

// Much of a file is unused zeros, so the places are chosen near bytes that are not.
void damage(Random& random, ByteVector& bytes) {
  for (std::uint64_t edits = random.skewed(20); edits > 0; --edits) {
    std::size_t at = random.below(bytes.size() - 16);
    for (int tries = 0; tries < 20 && bytes[at] == 0; ++tries) at = random.below(bytes.size() - 16);
    at += random.below(8);
    const auto value = random.one_of<std::uint64_t>(
        {0, ~std::uint64_t{0}, random.bits(), random.below(bytes.size()) / 8 * 8,
         std::uint64_t{1} << random.below(64), bytes[at] ^ 1U << random.below(8)});
    std::memcpy(&bytes[at], &value, random.one_of({1, 1, 2, 4, 8}));
  }
  if (random.one_in(50)) bytes.resize(random.below(bytes.size()));
}

// The sanitizers reserve terabytes of addresses, and have only the resident memory checked.
void limit_addresses([[maybe_unused]] std::uint64_t more_nbytes) {
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit limit{pages * 4096 + more_nbytes, RLIM_INFINITY};
  ::setrlimit(RLIMIT_AS, &limit);
#endif
}

#ifdef __SANITIZE_ADDRESS__
constexpr int kCopies = 500;
#else
constexpr int kCopies = 2000;
#endif

}  // namespace

TEST_CASE("damaged files give success or a clear error, in bounded time and memory") {
  const std::array originals{load_file(Sample(write_zoo, peer::Format::earliest).path()),
                             load_file(Sample(write_zoo, peer::Format::latest).path())};
  const peer::TemporaryFolder folder;
  const std::string path = folder / "damaged.h5";
  const auto open = [&] { return h5slab::File(path); };
  save_file(path, originals[0]);
  REQUIRE(explore(open).reads > 200);
  for_each_seed(kCopies, [&](Random& random) {
    ByteVector bytes = originals.at(random.one_in(4) ? 1 : 0);  // The old format has no checksums.
    damage(random, bytes);
    save_file(path, bytes);
    REQUIRE(succeeds_in_child(
        [&] {
          constexpr std::uint64_t kMostMemory = 1 << 30;
          limit_addresses(kMostMemory);
          const std::uint64_t before = peak_resident_nbytes();
          explore(open);
          return peak_resident_nbytes() - before < kMostMemory;
        },
        5));
  });
}

TEST_CASE("a changed byte in any checksummed structure is noticed") {
  const Sample sample(write_zoo, peer::Format::latest);
  const ByteVector original = load_file(sample.path());
  const auto count_errors = [&] {
    return explore([&] { return h5slab::File(sample.path()); }).errors;
  };
  const int usual = count_errors();  // Null references and dangling links.
  for (const char* signature : {"\x89HDF", "OHDR", "OCHK", "FRHP", "FHDB", "BTHD", "BTLF", "FAHD",
                                "FADB", "EAHD", "EAIB", "EASB", "EADB"}) {
    CAPTURE(signature);
    ByteVector bytes = original;
    bytes[position_of(bytes, signature) + 18] ^= 1U;
    save_file(sample.path(), bytes);
    CHECK(count_errors() != usual);
  }
}

TEST_CASE("one bad object or attribute does not hide its neighbours") {
  const Sample sample([](hid_t file) {
    for (const char* name : {"a", "b", "c"}) {
      peer::write_all(peer::create_dataset(file, name, {}), counting(1, 7).data());
      peer::add_attribute(file, std::string("label ") + name, H5T_NATIVE_INT, {},
                          counting(1, 8).data());
    }
  });
  const std::uint64_t address = peer::address_of(sample.open_with_peer("b"));
  edit_file(sample, [&](ByteVector& bytes) {
    bytes[address] = 99;
    bytes[position_of(bytes, "label b") + 8] = 0xff;  // Its type's class and version.
  });
  const h5slab::File file(sample.path());
  CHECK(file.object().links().size() == 3);
  CHECK(file.object().attributes().size() == 3);
  require_error(H5SLAB_ERROR_CORRUPT, {"\"/b\"", "object header"},
                [&] { (void)file.dataset("b"); });
  require_error(H5SLAB_ERROR_CORRUPT, {"attribute \"label b\""},
                [&] { (void)file.object().attribute("label b"); });
  CHECK(file.dataset("c").read<int>() == std::vector{7});
  CHECK(file.object().attribute("label c").read<int>() == std::vector{8});
}

TEST_CASE("a B-tree that points to itself is caught") {
  const Sample sample({.shape = {1000}, .chunks = {1}});
  edit_file(sample, [](ByteVector& bytes) {
    const std::uint64_t root = position_of(bytes, "TREE\1\1");
    slab::store(&bytes[root + 24 + 24], root);
  });
  require_error(H5SLAB_ERROR_CORRUPT, {"expected level 0"},
                [&] { (void)sample.open().read<int>(); });
  require_error(H5SLAB_ERROR_CORRUPT, {"expected level 0"},
                [&] { sample.open().visit_chunks([](const auto&) {}); });
}

TEST_CASE("a size that the file cannot justify is refused before it is allocated") {
  const std::array texts{"some text"};
  const Sample sample([&](hid_t file) {
    peer::write_all(peer::create_dataset(file, "text", {.type = string_type()}),
                    static_cast<const void*>(texts.data()));
    const Id x = peer::create_dataset(
        file, "x", {.shape = {1 << 29}, .chunks = {1 << 29}, .tweak = shuffle_and_deflate});
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({0}), 9, texts[0]));
  });
  const std::uint64_t descriptor = sample.open("text").find_chunk({}).offset;
  edit_file(sample, [&](ByteVector& bytes) { bytes[descriptor + 3] = 0xff; });
  require_error(H5SLAB_ERROR_CORRUPT, {"past the end"},
                [&] { (void)sample.open("text").read_values(); });
  const h5slab::Dataset x = sample.open();
  require_error(H5SLAB_ERROR_CORRUPT, {"chunk at (0)", "9 stored bytes cannot give"},
                [&] { (void)x.read<int>(x.space().select_hyperslab({0}, {}, {1})); });
}

TEST_CASE("each limit names its option, and the option moves it") {
  const std::string text(3000, 't');
  const Sample sample(
      [&](hid_t file) {
        Id nested(H5Tcopy(H5T_NATIVE_INT));
        for (int depth = 0; depth < 70; ++depth) nested = compound_type({{"in", nested}});
        peer::create_dataset(file, "deep", {.type = nested});
        peer::write_all(
            peer::create_dataset(file, "x",
                                 {.shape = {1000}, .chunks = {1000}, .tweak = H5Pset_shuffle}),
            counting(1000).data());
        peer::add_attribute(file, "large", H5T_NATIVE_INT, {100000}, counting(100000).data());
        const char* pointer = text.c_str();
        peer::write_all(peer::create_dataset(file, "text", {.type = string_type(), .shape = {1}}),
                        static_cast<const void*>(&pointer));
      },
      peer::Format::latest);
  const auto read_large = [](const h5slab::File& file) {
    return file.object().attribute("large").read<int>();
  };
  const auto read_repeats = [](const h5slab::File& file) {
    const h5slab::Dataset x = file.dataset("text");
    return x.read_values({.file_space = &x.space().select_points(Extents(1000, 0))});
  };
  const h5slab::File usual(sample.path());
  require_error(H5SLAB_ERROR_LIMIT, {"max_nesting"}, [&] { (void)usual.dataset("deep"); });
  CHECK((read_large(usual) == counting(100000)));
  CHECK(read_repeats(usual).string(999) == text);

  auto options = h5slab::defaults<h5slab_file_options>();
  options.max_nesting = 70;
  options.max_chunk_nbytes = options.max_attribute_nbytes = options.max_expansion_nbytes = 3999;
  const h5slab::File other(sample.path(), &options);
  CHECK(other.dataset("deep").read_values().size() == 1);
  CHECK(other.object().attributes().size() == 1);
  require_error(H5SLAB_ERROR_LIMIT, {"max_chunk_nbytes"},
                [&] { (void)other.dataset("x").read<int>(); });
  require_error(H5SLAB_ERROR_LIMIT, {"max_attribute_nbytes"}, [&] { read_large(other); });
  require_error(H5SLAB_ERROR_LIMIT, {"max_expansion_nbytes"}, [&] { read_repeats(other); });
}

}  // namespace test
