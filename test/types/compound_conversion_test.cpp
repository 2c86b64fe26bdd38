// Conversions of everything but plain numbers, and the types that callers build for them.

#include <deque>

#include "capi/common/handles.hpp"
#include "support/number_cases.hpp"
#include "support/random_selection.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

h5slab::Type as_ours(hid_t type) {
  return h5slab::Type(new h5slab_type{our_type(type)});
}

// Both buffers start out alike, so gaps between fields are compared too.
void require_same_conversion(hid_t from, hid_t to, const ByteVector& elements, Random& random) {
  const Extents shape{elements.size() / H5Tget_size(from)};
  const Sample sample([&](hid_t file) {
    peer::write_all(
        peer::create_dataset(file, "x",
                             {.type = from,
                              .shape = shape,
                              .chunks = {shape[0] / 3 + 1},
                              .tweak = random.one_in(2) ? H5Pset_shuffle : peer::Tweak()}),
        elements.data());
  });
  const TwinSpace space = random_selection(random, shape);
  const h5slab::Type type = as_ours(to);
  ByteVector expected(space.count() * type.nbytes() + 1, 0xa5);
  ByteVector found = expected;
  ok(H5Dread(sample.open_with_peer(), to, peer::make_space({space.count()}), space.theirs,
             H5P_DEFAULT, expected.data()));
  sample.open().read(found.data(), found.size(), {.memory_type = &type, .file_space = &space.ours});
  require_same(found, expected);
}

Id enum_of(hid_t base, const std::vector<std::pair<const char*, std::int64_t>>& names) {
  Id type(H5Tenum_create(base));
  for (auto [name, value] : names) {
    ok(H5Tconvert(H5T_NATIVE_INT64, base, 1, &value, nullptr, H5P_DEFAULT));
    ok(H5Tenum_insert(type, name, &value));
  }
  return type;
}

}  // namespace

TEST_CASE("a subset of fields, reordered and converted, is what libhdf5 gives") {
  for_each_seed(150, [](Random& random) {
    const auto any_integer = [&] {
      return random.one_of<hid_t>(
          {H5T_STD_I8LE, H5T_STD_U16BE, H5T_STD_I32LE, H5T_STD_I32BE, H5T_STD_U64LE});
    };
    std::deque<Id> types;
    std::vector<FieldSpec> stored;
    std::vector<FieldSpec> wanted;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      const std::uint64_t kind = random.below(4);
      const Extents shape{2, random.one_of<std::uint64_t>({3, 9, 300})};
      const auto make = [&] {
        if (kind == 0) return Id(H5Tarray_create2(any_integer(), 2, peer::Sizes(shape)));
        if (kind == 1) return compound_type({{"x", any_integer()}, {"y", any_integer()}});
        return Id(H5Tcopy(any_integer()));
      };
      stored.push_back({name, types.emplace_back(make())});
      if (!wanted.empty() && random.one_in(2)) continue;
      const hid_t type =
          random.one_in(2) ? stored.back().type : static_cast<hid_t>(types.emplace_back(make()));
      wanted.insert(wanted.begin() + static_cast<std::ptrdiff_t>(random.below(wanted.size() + 1)),
                    {name, type});
    }
    const Id from = compound_type(stored, random.below(3));
    require_same_conversion(from, compound_type(wanted),
                            random.bytes(random.skewed(700) * H5Tget_size(from)), random);
  });
}

TEST_CASE("fixed strings change size and padding as in libhdf5") {
  for_each_seed(100, [](Random& random) {
    const auto any_string = [&] {
      return string_type(random.between(1, 9),
                         random.one_of({H5T_STR_NULLTERM, H5T_STR_NULLPAD, H5T_STR_SPACEPAD}));
    };
    const Id from = any_string();
    ByteVector texts(60 * H5Tget_size(from));
    for (std::uint8_t& character : texts) {
      character = random.one_of<std::uint8_t>({'a', 'b', 'c', ' ', ' ', 0});
    }
    require_same_conversion(from, any_string(), texts, random);
  });
}

TEST_CASE("enums convert by name or to numbers, and bitfields are cut or extended") {
  Random random(1);
  const Id from = enum_of(H5T_STD_I8LE, {{"a", 1}, {"b", -2}, {"c", 90}});
  const ByteVector values{1, 0xfe, 90, 7, 90, 1};
  require_same_conversion(from, enum_of(H5T_STD_U16BE, {{"c", 1}, {"z", 2}, {"a", 300}, {"b", 4}}),
                          values, random);
  for (const hid_t to : {H5T_NATIVE_UINT8, H5T_NATIVE_INT, H5T_NATIVE_DOUBLE}) {
    require_same_conversion(from, to, values, random);
  }
  for (const hid_t to : {H5T_STD_B8LE, H5T_STD_B16LE, H5T_STD_B64BE}) {
    require_same_conversion(H5T_STD_B16BE, to, random.bytes(200), random);
  }
}

TEST_CASE("h5py's complex numbers read as native ones") {
  const std::vector<double> parts{1, -2, 0.5, 4};
  const Sample sample([&](hid_t file) {
    peer::write_all(
        peer::create_dataset(
            file, "x",
            {.type = compound_type({{"r", H5T_NATIVE_DOUBLE}, {"i", H5T_NATIVE_DOUBLE}}),
             .shape = {2}}),
        parts.data());
  });
  CHECK(sample.open().read<std::complex<float>>() ==
        std::vector<std::complex<float>>{{1, -2}, {0.5, 4}});
}

TEST_CASE("types that a caller builds are those that libhdf5 builds") {
  using h5slab::Type;
  const Type big = Type::of<std::int16_t>().with_byte_order(H5SLAB_BIG_ENDIAN);
  const Type matrix = Type::array(big, {2, 3});
  const Type text = Type::string(5, H5SLAB_SPACE_PADDED, false);
  const Type record =
      Type::compound({{"m", matrix.get(), 1, nullptr}, {"t", text.get(), 14, nullptr}}, 19);
  CHECK(record ==
        as_ours(compound_type({{"m", Id(H5Tarray_create2(H5T_STD_I16BE, 2, peer::Sizes({2, 3})))},
                               {"t", string_type(5, H5T_STR_SPACEPAD)}},
                              1)));
  CHECK(record.field_type(0).base() == big);
  CHECK(Type::opaque(3) == as_ours(Id(H5Tcreate(H5T_OPAQUE, 3))));
  const std::int16_t value = 300;
  CHECK(Type::enumeration(Type::of<std::int16_t>(), {{"v", nullptr, 0, &value}})
            .with_byte_order(H5SLAB_BIG_ENDIAN) == as_ours(enum_of(H5T_STD_I16BE, {{"v", 300}})));

  require_error(H5SLAB_ERROR_NOT_FOUND, {"no field named \"z\""},
                [&] { (void)record.select_fields({"z"}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"two fields"},
                [&] { (void)record.select_fields({"m", "m"}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"overlaps"},
                [&] { Type::compound({{"m", matrix.get(), 1, nullptr}}, 12); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"0 bytes"}, [&] { Type::string(0); });
}

}  // namespace test
