#include "support/zoo.hpp"

#include <array>

#include "support/testing.hpp"

namespace test {
namespace {

constexpr std::uint64_t kZooCount = 12;

void add_both_ways(hid_t group, const std::string& name, hid_t type, const void* elements) {
  peer::write_all(
      peer::create_dataset(
          group, name,
          {.type = type, .shape = {kZooCount}, .chunks = {5}, .tweak = shuffle_and_deflate}),
      elements);
  peer::add_attribute(group, name, type, {kZooCount}, elements);
}

Id colour_type(hid_t base) {
  Id type(H5Tenum_create(base));
  for (std::int64_t value = 0; const char* name : {"red", "green", "blue"}) {
    std::int64_t stored = value++;
    ok(H5Tconvert(H5T_NATIVE_INT64, base, 1, &stored, nullptr, H5P_DEFAULT));
    ok(H5Tenum_insert(type, name, &stored));
  }
  return type;
}

void add_fixed_types(hid_t group) {
  const ByteVector noise = Random(1).bytes(kZooCount * 256);
  const Id opaque(H5Tcreate(H5T_OPAQUE, 5));
  ok(H5Tset_tag(opaque, "five bytes"));
  const Id matrix(H5Tarray_create2(H5T_STD_I16BE, 2, peer::Sizes({2, 3})));
  const Id inner = compound_type({{"x", H5T_IEEE_F32BE}, {"m", matrix}}, 1);
  const Id pair(H5Tarray_create2(inner, 1, peer::Sizes({2})));
  const Id record = compound_type(
      {{"id", H5T_STD_U64LE}, {"name", string_type(7)}, {"pair", pair}, {"raw", opaque}}, 3);
  ok(H5Tcommit2(group, "committed", record, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  add_both_ways(group, "record", record, noise.data());
  add_both_ways(group, "opaque", opaque, noise.data());
  add_both_ways(group, "matrix", matrix, noise.data());
  add_both_ways(group, "bits", H5T_STD_B16BE, noise.data());
  add_both_ways(group, "narrow", narrow_type(H5T_STD_I32BE, 17, 5), noise.data());
  add_both_ways(group, "spaced", string_type(4, H5T_STR_SPACEPAD),
                std::string(4 * kZooCount, ' ').replace(3, 7, "ab  c d").data());
  add_both_ways(group, "colour", colour_type(H5T_STD_U8BE), "\0\1\2\2\1\0\0\1\2\2\1");
#if H5_VERSION_GE(2, 0, 0)
  add_both_ways(group, "complex", H5T_COMPLEX_IEEE_F32BE, noise.data());
#endif
}

void add_variable_types(hid_t group) {
  const std::string long_text(5000, 'l');
  std::array<const char*, kZooCount> texts{"one", "", nullptr, "caf\xc3\xa9", long_text.c_str(),
                                           "\xff"};
  std::vector<int> numbers = counting(kZooCount);
  struct Record {
    const char* text;
    hvl_t numbers;
    std::int64_t id;
  };
  std::array<hvl_t, kZooCount> lists{};
  std::array<hvl_t, kZooCount> nested{};
  std::array<Record, kZooCount> records{};
  std::array<hvl_t, kZooCount> record_lists{};
  for (std::size_t i = 0; i < kZooCount; ++i) {
    lists[i] = {i % 5, numbers.data() + i / 2};
    nested[i] = {i % 4, lists.data() + i / 2};
    records[i] = {texts[i % 4], lists[i], static_cast<std::int64_t>(i)};
    record_lists[i] = {i % 3, records.data() + i / 3};
  }
  const Id list(H5Tvlen_create(H5T_STD_I32LE));
  const Id record =
      compound_type({{"text", string_type()}, {"numbers", list}, {"id", H5T_STD_I64BE}});
  add_both_ways(group, "text", string_type(), static_cast<const void*>(texts.data()));
  add_both_ways(group, "list", Id(H5Tvlen_create(H5T_STD_I32BE)), lists.data());
  add_both_ways(group, "nested", Id(H5Tvlen_create(list)), nested.data());
  add_both_ways(group, "record", record, records.data());
  add_both_ways(group, "records", Id(H5Tvlen_create(record)), record_lists.data());
  peer::add_attribute(group, "triples", Id(H5Tarray_create2(string_type(), 1, peer::Sizes({3}))),
                      {2}, static_cast<const void*>(texts.data()));
  peer::create_dataset(group, "unwritten", {.type = string_type(), .shape = {3}});
  peer::create_dataset(
      group, "filled",
      {.type = string_type(), .shape = {3}, .chunks = {2}, .tweak = [&](hid_t creation) {
         ok(H5Pset_fill_value(creation, string_type(), static_cast<const void*>(texts.data())));
       }});
}

void add_storage(hid_t group) {
  const auto add = [&](const char* name, peer::DatasetSpec spec) {
    if (spec.shape.empty()) spec.shape = {10, 9};
    peer::write_all(peer::create_dataset(group, name, spec),
                    counting(peer::product(spec.shape)).data(), H5T_NATIVE_INT);
  };
  const auto early = [](hid_t creation) { ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY)); };
  add("compact", {.tweak = [](hid_t creation) { ok(H5Pset_layout(creation, H5D_COMPACT)); }});
  add("contiguous", {.type = H5T_IEEE_F64BE});
  add("single", {.chunks = {10, 9}, .tweak = shuffle_and_deflate});
  add("implicit", {.chunks = {4, 4}, .tweak = early});
  add("fixed", {.chunks = {4, 4}, .tweak = H5Pset_fletcher32});
  add("extensible",
      {.type = H5T_NATIVE_SHORT, .shape = {300}, .chunks = {1}, .max_shape = {H5S_UNLIMITED}});
  add("tree", {.chunks = {1, 1}, .max_shape = {H5S_UNLIMITED, H5S_UNLIMITED}});
  add("nbit", {.type = narrow_type(H5T_STD_U32BE, 9, 3), .chunks = {6, 9}, .tweak = H5Pset_nbit});
  add("scaled", {.type = H5T_NATIVE_FLOAT, .chunks = {6, 9}, .tweak = [](hid_t creation) {
                   ok(H5Pset_scaleoffset(creation, H5Z_SO_FLOAT_DSCALE, 2));
                 }});
  peer::create_dataset(group, "empty", {.shape = {0, 3}});
  peer::write_all(peer::create_dataset(group, "scalar", {}), counting(1, 42).data());
  const Id null(H5Screate(H5S_NULL));
  const Id nothing(
      H5Dcreate2(group, "null", H5T_NATIVE_INT, null, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const Id attribute(H5Acreate2(nothing, "null", H5T_NATIVE_INT, null, H5P_DEFAULT, H5P_DEFAULT));
}

void add_references(hid_t file, hid_t group) {
  std::size_t address_nbytes = 0;
  ok(H5Pget_sizes(Id(H5Fget_create_plist(file)), &address_nbytes, nullptr));
  if (H5_VERSION_GE(1, 12, 0) && address_nbytes < 8) return;  // It would store only half of them.
  std::array<Id, 5> spaces;
  for (Id& space : spaces) space = peer::make_space({10, 9});
  peer::select(spaces[0], {1, 2}, {3, 2}, {3, 3}, {2, 1});
  peer::select(spaces[1], {0, 0}, {}, {4, 4});
  peer::select(spaces[1], {2, 2}, {}, {5, 5}, {}, H5S_SELECT_XOR);
  ok(H5Sselect_elements(spaces[2], H5S_SELECT_SET, 3, peer::Sizes({9, 8, 0, 1, 9, 8})));
  ok(H5Sselect_none(spaces[3]));
  std::array<hobj_ref_t, kZooCount> objects{};
  std::array<hdset_reg_ref_t, kZooCount> regions{};
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    ok(H5Rcreate(&objects[i], file, i % 2 == 0 ? "storage/fixed" : "fixed", H5R_OBJECT, -1));
    ok(H5Rcreate(&regions[i], file, "storage/fixed", H5R_DATASET_REGION, spaces[i]));
  }
  add_both_ways(group, "objects", H5T_STD_REF_OBJ, objects.data());
  add_both_ways(group, "regions", H5T_STD_REF_DSETREG, regions.data());
#if H5_VERSION_GE(1, 12, 0)
  std::array<H5R_ref_t, kZooCount> general{};
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    ok(H5Rcreate_region(file, "storage/fixed", spaces[i], H5P_DEFAULT, &general[i]));
  }
  ok(H5Rcreate_object(file, "fixed", H5P_DEFAULT, &general[5]));
  ok(H5Rcreate_attr(file, "fixed", "bits", H5P_DEFAULT, &general[6]));
  peer::write_all(
      peer::create_dataset(group, "general", {.type = H5T_STD_REF, .shape = {kZooCount}}),
      general.data());
  for (std::size_t i = 0; i < 7; ++i) ok(H5Rdestroy(&general[i]));
#endif
}

void add_ordered_groups(hid_t file) {
  for (const int count : {3, 20}) {  // Compact and dense.
    const Id group =
        peer::create_group(file, "ordered " + std::to_string(count), [](hid_t creation) {
          ok(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED));
          ok(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));
        });
    for (int i = 0; i < count; ++i) {
      const std::string name = std::to_string((i + 1) * 7 % 20);
      peer::add_attribute(group, name, H5T_NATIVE_INT, {}, &i);
      ok(i % 2 == 0
             ? H5Lcreate_soft("/storage/scalar", group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT)
             : H5Lcreate_hard(file, "/", group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }
  }
}

}  // namespace

void write_zoo(hid_t file) {
  add_fixed_types(peer::create_group(file, "fixed"));
  add_variable_types(peer::create_group(file, "variable"));
  add_storage(peer::create_group(file, "storage"));
  add_references(file, peer::create_group(file, "references"));
  add_ordered_groups(file);
  ok(H5Lcreate_soft("nowhere", file, "dangling", H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Lcreate_external("absent.h5", "/x", file, "external", H5P_DEFAULT, H5P_DEFAULT));
}

Id string_type(std::size_t nbytes, H5T_str_t padding) {
  Id type(H5Tcopy(H5T_C_S1));
  ok(H5Tset_size(type, nbytes));
  ok(H5Tset_strpad(type, padding));
  return type;
}

Id compound_type(const std::vector<FieldSpec>& fields, std::size_t gap) {
  std::size_t nbytes = 0;
  for (const FieldSpec& field : fields) nbytes += gap + H5Tget_size(field.type);
  Id type(H5Tcreate(H5T_COMPOUND, nbytes));
  for (std::size_t offset = gap; const FieldSpec& field : fields) {
    ok(H5Tinsert(type, field.name, offset, field.type));
    offset += gap + H5Tget_size(field.type);
  }
  return type;
}

Id narrow_type(hid_t like, std::size_t precision, std::size_t offset) {
  Id type(H5Tcopy(like));
  ok(H5Tset_precision(type, precision));
  ok(H5Tset_offset(type, offset));
  return type;
}

}  // namespace test
