#include <algorithm>
#include <array>

#include "capi/common/handles.hpp"
#include "read/host_read.hpp"
#include "support/random_selection.hpp"
#include "support/random_strings.hpp"
#include "support/spelling.hpp"
#include "support/zoo.hpp"
#include "values/heap_values.hpp"

namespace test {

TEST_CASE("many strings under random selections are libhdf5's", "[threads]") {
  const Extents shape{200, 150};
  const Sample sample = RandomStrings(peer::product(shape), 1000).sample(shape, {30, 40});
  const h5slab::Dataset x = sample.open();
  const Id theirs = sample.open_with_peer();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 4;
  for_each_seed(20, [&](Random& random) {
    const TwinSpace space = random_selection(random, shape);
    const auto expected = spell_theirs(theirs, string_type(), space.count(), [&](void* out) {
      return H5Dread(theirs, string_type(), peer::make_space({space.count()}), space.theirs,
                     H5P_DEFAULT, out);
    });
    REQUIRE((spell_ours(x.object(), x.read_values({.file_space = &space.ours,
                                                   .options = &options})) == expected));
  });
}

TEST_CASE("heap items come in consecutive parts, unless the elements are scattered", "[threads]") {
  constexpr std::uint64_t kCount = 70000;
  Random random(1);
  const RandomStrings strings(kCount, 100);
  const Sample sample = strings.sample({kCount}, {});
  const h5slab::Dataset x = sample.open();
  const slab::Dataset& dataset = x.get()->now()->value;
  const auto fetch_in_parts = [&](const h5slab::Space& space,
                                  std::size_t max_nbytes) -> std::optional<std::string> {
    const slab::TypePtr& type = dataset.header().type;
    slab::Buffer descriptors;
    slab::read_dense(dataset, *type, space.get()->space, {}, descriptors);
    slab::Column column{.type = type, .count = space.get()->space.selected_count()};
    const slab::HeapItems items(dataset.file().container(), {descriptors.data(), type->size}, 1, 3,
                                column);
    const auto parts = items.cut(max_nbytes);
    if (!parts) return std::nullopt;
    std::string all;
    for (const slab::HeapItems::Part& part : *parts) {
      ByteVector bytes(part.offsets.back() - part.offsets.front());
      REQUIRE(bytes.size() <= max_nbytes);
      items.fetch(part, bytes.data());
      all += slab::as_text(bytes);
    }
    return all;
  };
  std::string expected;
  for (const std::string& text : strings.texts) expected += text;
  CHECK((fetch_in_parts(x.space(), 200000) == expected));
  CHECK_FALSE(fetch_in_parts(x.space(), 50).has_value());
  Extents points(kCount);
  for (std::uint64_t& point : points) point = random.below(kCount);
  CHECK_FALSE(fetch_in_parts(x.space().select_points(points), 200000).has_value());
}

TEST_CASE("a string ends at a NUL, as in libhdf5") {
  const std::array texts{"left#right", "whole"};
  const Sample sample([&](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", {.type = string_type(), .shape = {2}}),
                    static_cast<const void*>(texts.data()));
  });
  ByteVector bytes = load_file(sample.path());
  std::ranges::search(bytes, std::string_view("#right")).front() = 0;
  save_file(sample.path(), bytes);
  const h5slab::Values values = sample.open().read_values();
  CHECK(values.string(0) == "left");
  CHECK(values.string(1) == "whole");
  CHECK(values.info().data_nbytes == 9);
}

TEST_CASE("fields of a compound with strings and lists are chosen and converted by name") {
  const Sample sample(write_zoo);
  const h5slab::Dataset x = sample.open("variable/record");
  const auto doubles = h5slab::Type::list(h5slab::Type::of<double>());
  const auto type = h5slab::Type::compound({{"numbers", doubles.get(), 0, nullptr}});
  const Id their_type = compound_type({{"numbers", Id(H5Tvlen_create(H5T_NATIVE_DOUBLE))}});
  const Id theirs = sample.open_with_peer("variable/record");
  CHECK(spell_ours(x.object(), x.read_values({.memory_type = &type})) ==
        spell_theirs(theirs, their_type, 12, [&](void* out) {
          return H5Dread(theirs, their_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out);
        }));

  std::vector<std::uint64_t> ids(12);
  const h5slab::Type only_id = x.type().select_fields({"id"});
  x.read(ids.data(), 96, {.memory_type = &only_id});
  CHECK(ids[3] == std::uint64_t{3} << 56);  // The zoo does not swap what it stores as big-endian.
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"no fixed size"}, [&] { x.read(ids.data(), 96); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"no conversion"},
                [&] { (void)x.read_values({.memory_type = &doubles}); });
}

}  // namespace test
