// What a file says about itself and its objects, as libhdf5 reports it.

#include <array>
#include <ctime>
#include <map>

#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

Extents numbers_of(const h5slab_selection& selection) {
  return {selection.numbers, selection.numbers + selection.number_count};
}

template <class Owner>
std::map<h5slab_structure_kind, std::uint64_t> structure_sizes(const Owner& owner) {
  std::map<h5slab_structure_kind, std::uint64_t> sizes;
  owner.visit_structures(
      [&](const h5slab_structure_info& each) { sizes[each.kind] += each.nbytes; });
  return sizes;
}

void compare_structure_sizes(const h5slab::Object& object, hid_t file) {
  const Id theirs(H5Oopen(file, object.info().path, H5P_DEFAULT));
#if H5_VERSION_GE(1, 12, 0)
  H5O_native_info_t expected;
  ok(H5Oget_native_info(theirs, &expected, H5O_NATIVE_INFO_ALL));
#else
  H5O_info_t expected;
  ok(H5Oget_info2(theirs, &expected, H5O_INFO_ALL));
#endif
  INFO(object.info().path);
  auto sizes = structure_sizes(object);
  // libhdf5 counts too little for an extensible array.
  if (object.info().kind != H5SLAB_OBJECT_DATASET ||
      h5slab::Dataset(object).info().chunk_index != H5SLAB_INDEX_EXTENSIBLE_ARRAY) {
    CHECK(sizes[H5SLAB_STRUCTURE_LINK_INDEX] + sizes[H5SLAB_STRUCTURE_CHUNK_INDEX] ==
          expected.meta_size.obj.index_size);
  }
  CHECK(sizes[H5SLAB_STRUCTURE_HEADER] == expected.hdr.space.total);
  CHECK(sizes[H5SLAB_STRUCTURE_LINK_HEAP] + sizes[H5SLAB_STRUCTURE_DATASET_HEAP] ==
        expected.meta_size.obj.heap_size);
  CHECK(sizes[H5SLAB_STRUCTURE_ATTRIBUTE_INDEX] == expected.meta_size.attr.index_size);
  CHECK(sizes[H5SLAB_STRUCTURE_ATTRIBUTE_HEAP] == expected.meta_size.attr.heap_size);
}

}  // namespace

TEST_CASE("the structures of each object have the sizes that libhdf5 gives them") {
  const Sample sample(write_zoo, GENERATE(peer::Format::earliest, peer::Format::latest));
  const Id theirs = peer::open_file(sample.path());
  std::map<std::uint64_t, bool> seen;
  const auto visit = [&](const auto& self, const h5slab::Object& object) -> void {
    if (std::exchange(seen[object.info().address], true)) return;
    compare_structure_sizes(object, theirs);
    if (object.info().kind != H5SLAB_OBJECT_GROUP) return;
    for (const h5slab::Entry& link : object.links()) {
      if (link.link_kind == H5SLAB_LINK_HARD) self(self, object.open(link.name));
    }
  };
  visit(visit, h5slab::File(sample.path()).object());
  CHECK(seen.size() > 20);
}

TEST_CASE("a file's settings, shared messages and free space are those that libhdf5 reports") {
  const auto write = [](hid_t file) {
    for (const char* name : {"a", "b", "c"}) {
      peer::write_all(peer::create_dataset(file, name, {.shape = {2000}}), counting(2000).data());
    }
    ok(H5Ldelete(file, "b", H5P_DEFAULT));
  };
  const Sample sample(write, peer::Format::latest, [](hid_t creation) {
    ok(H5Pset_sym_k(creation, 9, 3));
    ok(H5Pset_istore_k(creation, 11));
    ok(H5Pset_file_space_strategy(creation, H5F_FSPACE_STRATEGY_PAGE, true, 2));
    ok(H5Pset_file_space_page_size(creation, 1024));
    ok(H5Pset_shared_mesg_nindexes(creation, 1));
    ok(H5Pset_shared_mesg_index(creation, 0, H5O_SHMESG_ALL_FLAG, 1));
  });
  const h5slab::File file(sample.path());
  const h5slab_file_info info = file.info();
  CHECK(std::array{info.group_node_k, info.group_leaf_k, info.chunk_node_k,
                   info.keeps_free_space} == std::array{9, 3, 11, 1});
  CHECK(info.space_strategy == H5SLAB_STRATEGY_PAGES);
  CHECK(Extents{info.least_free_nbytes, info.page_nbytes} == Extents{2, 1024});

  H5F_info2_t expected;
  ok(H5Fget_info2(peer::open_file(sample.path()), &expected));
  auto sizes = structure_sizes(file);
  CHECK(sizes[H5SLAB_STRUCTURE_SUPERBLOCK] == expected.super.super_size);
  CHECK(sizes[H5SLAB_STRUCTURE_SUPERBLOCK_EXTENSION] == expected.super.super_ext_size);
  CHECK(sizes[H5SLAB_STRUCTURE_SHARED_MESSAGE_TABLE] == expected.sohm.hdr_size);
  CHECK(sizes[H5SLAB_STRUCTURE_SHARED_MESSAGE_INDEX] == expected.sohm.msgs_info.index_size);
  CHECK(sizes[H5SLAB_STRUCTURE_SHARED_MESSAGE_HEAP] == expected.sohm.msgs_info.heap_size);
  CHECK(sizes[H5SLAB_STRUCTURE_FREE_SPACE_INDEX] == expected.free.meta_size);
  CHECK(sizes[H5SLAB_STRUCTURE_FREE_SPACE] == expected.free.tot_space);
  CHECK(expected.free.tot_space > 0);

  int calls = 0;
  const auto stop = [](const h5slab_structure_info*, void* count) {
    return ++*static_cast<int*>(count);
  };
  h5slab::check(h5slab_file_visit_structures(file.get(), stop, &calls));
  CHECK(calls == 1);
}

TEST_CASE("an object tells its comment, its times and its order") {
  const peer::Format format = GENERATE(peer::Format::earliest, peer::Format::latest);
  const std::int64_t before = std::time(nullptr);
  const Sample sample(
      [](hid_t file) {
        peer::create_dataset(file, "plain", {.shape = {4}});
        ok(H5Oset_comment(
            peer::create_dataset(file, "x",
                                 {.shape = {4},
                                  .chunks = {2},
                                  .tweak =
                                      [](hid_t creation) {
                                        ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, nullptr));
                                        ok(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
                                        ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
                                        ok(H5Pset_attr_creation_order(creation,
                                                                      H5P_CRT_ORDER_TRACKED));
                                        ok(H5Pset_obj_track_times(creation, true));
                                      }}),
            "a remark"));
        peer::create_group(file, "g", [](hid_t creation) {
          ok(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED));
        });
      },
      format);
  const h5slab::File file(sample.path());
  const h5slab::Object x = file.object("x");
  CHECK(x.info().comment == std::string("a remark"));
  CHECK(x.info().modification_time >= before);
  CHECK(std::array{x.info().tracks_link_order, x.info().tracks_attribute_order} ==
        std::array{0, 1});
  CHECK(file.object("g").info().tracks_link_order == 1);
  CHECK(file.object("g").info().comment == std::string());

  const auto settings = [&](const char* name) {
    const h5slab_dataset_info info = file.dataset(name).info();
    return std::array<int, 3>{info.fill_is_undefined, info.fill_time, info.allocation_time};
  };
  CHECK(settings("x") == std::array<int, 3>{1, H5SLAB_FILL_NEVER, H5SLAB_ALLOCATE_EARLY});
  CHECK(settings("plain") == std::array<int, 3>{0, H5SLAB_FILL_IF_SET, H5SLAB_ALLOCATE_LATE});
}

TEST_CASE("mappings and regions give their selections as they are stored") {
  std::array<std::uint8_t, 12> reference{};
  const Sample sample(
      [&](hid_t file) {
        const Id space = peer::make_space({10});
        peer::select(space, {1}, {4}, {2}, {3});
        peer::create_dataset(file, "x", {.shape = {10}, .tweak = [&](hid_t creation) {
                                           ok(H5Pset_virtual(creation, space, "other.h5", "/y",
                                                             peer::make_space({6})));
                                         }});
        ok(H5Sselect_elements(space, H5S_SELECT_SET, 2, peer::Sizes({7, 2})));
        ok(H5Rcreate(reference.data(), file, "x", H5R_DATASET_REGION, space));
      },
      peer::Format::latest);
  const h5slab::Dataset x = sample.open();
  const std::vector<h5slab_mapping_info> mappings = x.mappings();
  REQUIRE(mappings.size() == 1);
  CHECK(std::string(mappings[0].file) + mappings[0].dataset == "other.h5/y");
  CHECK(mappings[0].in_source.kind == H5SLAB_SELECTION_ALL);
  const bool is_regular = mappings[0].in_virtual.kind == H5SLAB_SELECTION_REGULAR;
  CHECK(numbers_of(mappings[0].in_virtual) ==
        (is_regular ? Extents{1, 4, 2, 3} : Extents{1, 3, 5, 7}));

  const h5slab::Referent target =
      x.object().follow(h5slab::Type::reference(H5SLAB_REFERENCE_REGION), reference.data());
  CHECK(target.region->stored_selection().kind == H5SLAB_SELECTION_POINTS);
  CHECK(numbers_of(target.region->stored_selection()) == Extents{7, 2});
  require_error(H5SLAB_ERROR_NOT_FOUND, {"reference"},
                [&] { std::ignore = x.space().stored_selection(); });
}

}  // namespace test
