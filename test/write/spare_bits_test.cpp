// What memory holds besides the values stays out of the file.

#include <cstring>

#include "capi/common/arrow_export.hpp"
#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

// A string of 4 bytes, a gap, 10 bits from bit 3 of a big-endian pair of bytes, and a gap.
Id type_with_spare_bits() {
  const Id number(H5Tcopy(H5T_STD_U16BE));
  ok(H5Tset_precision(number, 10));
  ok(H5Tset_offset(number, 3));
  Id type(H5Tcreate(H5T_COMPOUND, 8));
  ok(H5Tinsert(type, "number", 5, number));
  ok(H5Tinsert(type, "text", 0, string_type(4)));
  return type;
}

const ByteVector kWithJunk{'a', 0,   'x', 'x', 9, 0xff, 0xff, 9,
                           'f', 'u', 'l', 'l', 9, 0xe0, 0x0f, 9};
const ByteVector kWithoutJunk{'a', 0, 0, 0, 0, 0x1f, 0xf8, 0, 'f', 'u', 'l', 'l', 0, 0x00, 0x08, 0};

ByteVector bytes_by_libhdf5(const Sample& sample, const std::string& name) {
  const Id dataset = peer::open_dataset(sample.path(), name);
  ByteVector bytes(8 * peer::product(peer::shape_of(dataset)));
  ok(H5Dread(dataset, Id(H5Dget_type(dataset)), H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  return bytes;
}

}  // namespace

TEST_CASE("spare bits are zeros in datasets, attributes and fill values") {
  const Id peer_type = type_with_spare_bits();
  const Sample sample([&](hid_t file) { peer::create_dataset(file, "x", {peer_type, {2}}); });
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    const h5slab::Type type = file.dataset("x").type();
    const h5slab::Space two{2};
    file.dataset("x").write(kWithJunk.data(), 16, {.memory_type = &type});
    file.object().write_attribute("a", type, kWithJunk.data(), 16, &two);
    h5slab::Storage storage;
    storage.fill_value.assign(kWithJunk.begin(), kWithJunk.begin() + 8);
    file.object().create_dataset("filled", type, h5slab::Space{1}, storage);
  }
  CHECK(bytes_by_libhdf5(sample, "x") == kWithoutJunk);
  CHECK(bytes_by_libhdf5(sample, "filled") ==
        ByteVector(kWithoutJunk.begin(), kWithoutJunk.begin() + 8));
  ByteVector attribute(16);
  ok(H5Aread(Id(H5Aopen(peer::open_file(sample.path()), "a", H5P_DEFAULT)), peer_type,
             attribute.data()));
  CHECK(attribute == kWithoutJunk);
}

TEST_CASE("spare bits are zeros in rows that are appended one by one") {
  const Id peer_type = type_with_spare_bits();
  const Sample sample([&](hid_t file) {
    peer::create_dataset(
        file, "x", {.type = peer_type, .shape = {0}, .chunks = {9}, .max_shape = {H5S_UNLIMITED}});
  });
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    const h5slab::Dataset x = file.dataset("x");
    const h5slab::Type type = x.type();
    for (const std::size_t at : {0, 8}) {
      h5slab::check(h5slab_dataset_append(x.get(), 0, 1, type.get(), &kWithJunk[at], 8, nullptr));
    }
  }
  CHECK(bytes_by_libhdf5(sample, "x") == kWithoutJunk);
}

TEST_CASE("Arrow gets text without its padding or what follows its terminator") {
  const auto padding = GENERATE(H5SLAB_NULL_TERMINATED, H5SLAB_SPACE_PADDED);
  const h5slab::Type type = h5slab::Type::string(4, padding);
  auto parts = h5slab::defaults<h5slab_values_info>();
  parts.type = type.get();
  parts.count = 2;
  parts.data = padding == H5SLAB_SPACE_PADDED ? "a   full" : "a\0xxfull";
  parts.data_nbytes = 8;
  ArrowSchema schema{};
  ArrowArray array{};
  h5slab::check(h5slab_values_export_arrow(h5slab::Values::create(parts).get(), &schema, &array));
  CHECK(std::memcmp(array.buffers[1], "a\0\0\0full", 8) == 0);
  array.release(&array);
  schema.release(&schema);
}

}  // namespace test
