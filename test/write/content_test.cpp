// Types, filters, links and attributes, as libhdf5 reads them back.

#include <cmath>
#include <memory>

#include "support/file_comparison.hpp"
#include "support/new_file.hpp"
#include "support/spelling.hpp"
#include "support/watched_disk.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

using h5slab::Filter;
using h5slab::Type;

// A type into which libhdf5 converts the values alone, without the zoo's noise in their spare bits.
Id without_spare_bits(hid_t type) {
  const H5T_class_t type_class = H5Tget_class(type);
  if (type_class == H5T_INTEGER) return Id(H5Tget_native_type(type, H5T_DIR_ASCEND));
  Id result(type_class == H5T_COMPOUND ? H5Tcreate(H5T_COMPOUND, H5Tget_size(type))
                                       : H5Tcopy(type));
  if (type_class == H5T_STRING) ok(H5Tset_strpad(result, H5T_STR_NULLPAD));
  for (int i = 0; type_class == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i) {
    const std::unique_ptr<char, decltype(&H5free_memory)> name(H5Tget_member_name(type, i),
                                                               H5free_memory);
    ok(H5Tinsert(result, name.get(), H5Tget_member_offset(type, i),
                 without_spare_bits(Id(H5Tget_member_type(type, i)))));
  }
  return result;
}

std::string spelled_by_libhdf5(const std::string& path, const std::string& name) {
  const Id dataset = peer::open_dataset(path, name);
  Id type(H5Dget_type(dataset));
  if (name == "/fixed/record" || name == "/fixed/narrow") type = without_spare_bits(type);
  return spell_theirs(
             dataset, type, ok(H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)))),
             [&](void* out) { return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, out); })
      .value();
}

bool can_be_created(const Type& type) {
  const h5slab_type_info info = type.info();
  for (std::size_t i = 0; info.type_class == H5SLAB_CLASS_COMPOUND && i < info.member_count; ++i) {
    if (!can_be_created(type.field_type(i))) return false;
  }
  if (info.type_class == H5SLAB_CLASS_ARRAY || info.type_class == H5SLAB_CLASS_VARIABLE_LIST) {
    return can_be_created(type.base());
  }
  // References would lead elsewhere in a copy, and complex numbers become compounds.
  return info.type_class != H5SLAB_CLASS_REFERENCE && info.type_class != H5SLAB_CLASS_TIME &&
         info.type_class != H5SLAB_CLASS_COMPLEX;
}

void find_datasets(const h5slab::Object& group, std::map<std::uint64_t, std::string>& paths) {
  for (const h5slab::Entry& link : group.links()) {
    if (link.link_kind != H5SLAB_LINK_HARD || !paths.emplace(link.address, "").second) continue;
    const h5slab::Object child = group.open(link.name);
    if (child.info().kind == H5SLAB_OBJECT_GROUP) find_datasets(child, paths);
    if (child.info().kind == H5SLAB_OBJECT_DATASET) paths[link.address] = child.info().path;
  }
}

std::vector<int> ints_by_libhdf5(const std::string& path, const std::string& name) {
  const Id dataset = peer::open_dataset(path, name);
  std::vector<int> values(peer::product(peer::shape_of(dataset)));
  ok(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

}  // namespace

TEST_CASE("datasets and attributes of every type are copied by way of values") {
  const Sample zoo(write_zoo, peer::Format::latest);
  const h5slab::File source(zoo.path());
  std::map<std::uint64_t, std::string> paths;
  find_datasets(source.object(), paths);
  std::erase_if(paths, [&](const auto& entry) {
    return entry.second.empty() || !can_be_created(source.dataset(entry.second).type());
  });
  REQUIRE(paths.size() > 20);

  NewFile copy;
  for (const auto& [address, path] : paths) {
    INFO(path);
    const h5slab::Dataset original = source.dataset(path);
    const Type type = original.type();
    const h5slab::Space space = original.space();
    const h5slab::Values values = original.read_values({.memory_type = &type});
    const h5slab::Dataset made = copy.root.create_dataset(path, type, space);
    made.write_values(values);
    made.object().write_attribute("same", values, &space);
    CHECK(spell_ours(copy.root, made.object().attribute("same").read_values(&type)) ==
          spell_ours(copy.root, made.read_values({.memory_type = &type})));
  }
  copy.close();
  for (const auto& [address, path] : paths) {
    INFO(path);
    CHECK(spelled_by_libhdf5(copy.path, path) == spelled_by_libhdf5(zoo.path(), path));
  }
  require_same_file(copy.path);
}

TEST_CASE("libhdf5's plugins decode what our filters encode") {
  const std::vector<std::vector<Filter>> pipelines{
      {{H5SLAB_FILTER_ZSTD}},
      {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_ZSTD, {9}}, {H5SLAB_FILTER_FLETCHER32}},
      {{H5SLAB_FILTER_LZ4}},
      {{H5SLAB_FILTER_LZ4, {1000}}},
      {{H5SLAB_FILTER_BITSHUFFLE}},
      {{H5SLAB_FILTER_BITSHUFFLE, {0, 0}}},
      {{H5SLAB_FILTER_BITSHUFFLE, {64, 3, 5}}},
      {{H5SLAB_FILTER_DEFLATE, {0}}},
      {{H5SLAB_FILTER_DEFLATE, {9}}}};
  const bool writer_has_plugins = GENERATE(false, true);
  for_each_seed(2, [&](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    std::vector<int> values(random.between(3000, 9000));
    const auto spread = random.one_of<std::uint64_t>({3, 30000});
    for (int& value : values) value = static_cast<int>(random.below(spread));
    const h5slab::Storage chunked{.chunk_shape = {random.between(1, 3000)}};
    const Type type(random.one_of({H5SLAB_INT16, H5SLAB_INT32, H5SLAB_FLOAT64}));
    // In a child, so that this process's libhdf5 never borrows our codecs.
    REQUIRE(succeeds_in_child([&] {
      if (!writer_has_plugins) H5PLset_loading_state(0);
      h5slab::File file(path, H5SLAB_MODE_CREATE);
      for (std::size_t i = 0; i < pipelines.size(); ++i) {
        const h5slab::Dataset x = file.object().create_dataset(
            std::to_string(i), type,
            h5slab::Space(Extents{values.size()}, Extents{H5SLAB_UNLIMITED}),
            {chunked.chunk_shape, pipelines[i]});
        x.write(values);
        x.resize({values.size() - 7});  // libhdf5 filters the chunk that is cut.
      }
      file.close();
      return true;
    }));
    values.resize(values.size() - 7);
    if (!succeeds_in_child([] { return H5Zfilter_avail(H5SLAB_FILTER_ZSTD) > 0; })) {
      return skip("libhdf5 has no plugins");
    }
    for (std::size_t i = 0; i < pipelines.size(); ++i) {
      CAPTURE(i);
      CHECK(h5slab::File(path).dataset(std::to_string(i)).read<int>() == values);
      CHECK(succeeds_in_child([&] { return ints_by_libhdf5(path, std::to_string(i)) == values; }));
    }
  });
}

TEST_CASE("filters that we do not encode go through libhdf5") {
  const Filter filter = GENERATE(Filter{H5Z_FILTER_SZIP}, Filter{H5Z_FILTER_NBIT},
                                 Filter{H5Z_FILTER_SCALEOFFSET, {H5Z_SO_INT, 0}});
  if (H5Zfilter_avail(filter.id) <= 0) return skip("libhdf5 lacks the filter");
  NewFile made;
  std::vector<int> expected = counting(1000);
  {
    const h5slab::Dataset x =
        made.root.create_dataset("x", Type::of<int>(), {1000}, {{300}, {filter}});
    x.write(expected);
    made.file.commit();
    x.write(std::vector{-4}, &x.space().select_hyperslab({950}, {}, {1}));
    expected[950] = -4;
    CHECK(x.read<int>() == expected);
  }
  require_error(H5SLAB_ERROR_UNSUPPORTED, {"filter 65000", "HDF5_PLUGIN_PATH"}, [&] {
    made.root.create_dataset("a/b", Type::of<int>(), {9}, {.filters = {{65000}}});
  });
  CHECK(made.root.links().size() == 1);
  made.close();
  CHECK(ints_by_libhdf5(made.path, "x") == expected);
}

TEST_CASE("a chunk that was stored without its filter gets it when it is rewritten") {
  // At level 0, 100 bytes deflate to 111.
  const Sample sample([](hid_t file) {
    const Id x = peer::create_dataset(file, "x",
                                      {.shape = {25}, .chunks = {25}, .tweak = [](hid_t creation) {
                                         ok(H5Pset_deflate(creation, 0));
                                         ok(H5Pset_fletcher32(creation));
                                       }});
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 1, peer::Sizes({0}), 115, ByteVector(115).data()));
  });
  {
    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    file.dataset("x").write(counting(25));
    const h5slab_chunk_info chunk = file.dataset("x").find_chunk({0});
    CHECK((chunk.nbytes == 115 && chunk.skipped_filters == 0));
  }
  CHECK(ints_by_libhdf5(sample.path(), "x") == counting(25));
}

TEST_CASE("a write of some fields leaves the others") {
  const Type number = Type::of<int>();
  const Type other = GENERATE(false, true) ? Type::string() : Type::of<double>();
  const Type wide = Type::of<double>();
  const Type row = Type::compound({{"a", number.get(), 0, nullptr},
                                   {"b", other.get(), 0, nullptr},
                                   {"c", number.get(), 0, nullptr}});
  const auto only = [&](const char* name) {
    return Type::compound({{name, wide.get(), 0, nullptr}});
  };
  const NewFile made;
  const h5slab::Dataset x =
      made.root.create_dataset("x", row, {3}, {.filters = {{H5SLAB_FILTER_DEFLATE}}});
  const auto write = [&](const Type& type, const std::vector<double>& values) {
    x.write(values.data(), 24, {.memory_type = &type});
  };
  const auto read = [&](const Type& type) {
    std::vector<double> values(3);
    x.read(values.data(), 24, {.memory_type = &type});
    return values;
  };
  write(only("a"), {1, 2, 3});
  made.file.commit();
  write(only("c"), {4, 1e99, std::nan("")});
  require_error(H5SLAB_ERROR_NOT_FOUND, {R"("d")"}, [&] { write(only("d"), {0, 0, 0}); });
  CHECK(read(only("a")) == std::vector<double>{1, 2, 3});
  CHECK(read(only("c")) == std::vector<double>{4, INT32_MAX, 0});
}

TEST_CASE("a write of some fields leaves the others, also where they lie as in the file") {
  const Type number = Type::of<int>();
  const Type both =
      Type::compound({{"a", number.get(), 0, nullptr}, {"b", number.get(), 4, nullptr}}, 8);
  const Type first = Type::compound({{"a", number.get(), 0, nullptr}}, 8);
  const NewFile made;
  const h5slab::Dataset x = made.root.create_dataset("x", both, {1});
  std::vector<int> row{1, 2};
  x.write(row.data(), 8, {.memory_type = &both});
  row = {3, 4};
  x.write(row.data(), 8, {.memory_type = &first});
  x.read(row.data(), 8, {.memory_type = &both});
  CHECK(row == std::vector<int>{3, 2});
}

TEST_CASE("rows that are appended one by one reach the disk once") {
  const peer::TemporaryFolder folder;
  WatchedDisk disk;
  const h5slab::File file =
      disk.open(folder / "file.h5",
                {.limits = {}, .mode = slab::OpenMode::create, .write_cache_nbytes = 10000});
  const h5slab::Dataset x = file.object().create_dataset(
      "x", Type::of<int>(), h5slab::Space({0, 2}, {H5SLAB_UNLIMITED, 2}),
      {{500, 2}, {{H5SLAB_FILTER_DEFLATE, {0}}}});
  for (int row = 0; row < 50000; ++row) {
    x.append(0, 1, counting(2, 2 * row).data(), 8);
    if (row % 7777 == 0) CHECK(x.read<int>() == counting(2 * row + 2));
  }
  file.commit();
  std::uint64_t written = 0;
  for (const WatchedDisk::Call& call : disk.calls) written += call.bytes.size();
  CHECK(written < 150 * x.find_chunk({0, 0}).nbytes);  // There are 100 chunks.
  CHECK(x.read<int>() == counting(100000));
}

TEST_CASE("a chunk shape is chosen where one is needed") {
  const NewFile made;
  int count = 0;
  h5slab::Storage storage{.filters = {{H5SLAB_FILTER_DEFLATE}}};
  const auto chosen = [&](const Extents& shape, const Extents& most) {
    const auto info = made.root
                          .create_dataset(std::to_string(++count), Type::of<float>(),
                                          h5slab::Space(shape, most), storage)
                          .info();
    return Extents(info.chunk_shape, info.chunk_shape + shape.size());
  };
  CHECK(chosen({1 << 30}, {1 << 30}) == Extents{1 << 18});
  CHECK(chosen({8192, 8192}, {8192, 8192}) == Extents{512, 512});
  CHECK(chosen({0, 4}, {H5SLAB_UNLIMITED, 4}) == Extents{2048, 4});
  CHECK(chosen({3, 5}, {3, 5}) == Extents{3, 5});
  CHECK(chosen({0}, {0}) == Extents{1});
  // The chunks that one frame touches fit the write cache.
  CHECK(chosen({2048, 1024, 1024}, {2048, 1024, 1024}) == Extents{8, 128, 256});
  CHECK(chosen({0, 512, 512}, {H5SLAB_UNLIMITED, 512, 512}) == Extents{1, 512, 512});
  storage = {.layout = H5SLAB_LAYOUT_CHUNKED};
  CHECK(chosen({1}, {H5SLAB_UNLIMITED}) == Extents{256});
  CHECK(chosen({0}, {H5SLAB_UNLIMITED}) == Extents{1024});
  CHECK(chosen({0, 1000}, {H5SLAB_UNLIMITED, 1000}) == Extents{16, 1000});
}

TEST_CASE("links of every kind are made, moved and deleted") {
  const Sample other({.shape = {3}});
  NewFile made;
  made.root.create_dataset("a/b/x", Type::of<int>(), {4}).write(counting(4));
  made.root.link_hard("hard", made.root.open("a/b/x"));
  made.root.link_soft("größe", "/hard");
  made.root.link_external("far", other.path(), "/x");
  made.root.move_link("a/b", "c/d");
  made.root.delete_link("c");
  require_error(H5SLAB_ERROR_EXISTS, {R"("hard")"}, [&] { made.root.move_link("a", "hard"); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"into itself"},
                [&] { made.root.move_link("a", "a/e/f"); });
  require_error(H5SLAB_ERROR_NOT_FOUND, {R"("c")"}, [&] { made.root.delete_link("c"); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"another file"},
                [&] { made.root.link_hard("y", made.root.open("far")); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"reading only"},
                [&] { made.file.dataset("far").write(counting(3)); });
  made.close();
  CHECK(ints_by_libhdf5(made.path, "größe") == counting(4));
  CHECK(ints_by_libhdf5(made.path, "far") == counting(3));
  CHECK(require_same_file(made.path).links == 4);
}

TEST_CASE("creation order is kept on request") {
  NewFile made;
  {
    const h5slab::Object group = made.root.create_group("g", true);
    for (const char* name : {"z", "a", "m"}) {
      group.create_group(name);
      group.write_attribute(name, 1);
    }
    CHECK(group.links(H5SLAB_BY_CREATION).at(2).name == "m");
    CHECK(group.attributes(H5SLAB_BY_CREATION).at(0).name == "z");
  }
  made.close();
  require_same_file(made.path);
}

TEST_CASE("an attribute that cannot be replaced is kept") {
  const Sample sample({.shape = {3}});
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Object x = file.object("x");
  x.write_attribute("a", 7);
  const h5slab::Attribute opened = x.attribute("a");
  const h5slab::Space large{100000};
  const Type number = Type::of<int>();
  require_error(H5SLAB_ERROR_LIMIT, {R"(attribute "a")", "too large"},
                [&] { x.write_attribute("a", number, counting(100000).data(), 400000, &large); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"no conversion"}, [&] {
    x.write_attribute("a", h5slab::Values::from_strings({"text"}), nullptr, &number);
  });
  CHECK(opened.read<int>() == std::vector{7});
  x.write_attribute("a", "now text");
  CHECK(opened.read_values().string(0) == "now text");
}

TEST_CASE("a refused write names its cause, and changes nothing") {
  const NewFile made;
  const h5slab::Dataset x =
      made.root.create_dataset("x", Type::of<int>(), h5slab::Space(Extents{4}, Extents{6}));
  x.write(counting(4));
  const auto refused = [](const std::string& part, const std::function<void()>& action) {
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {part}, action);
  };
  const auto create = [&](const h5slab::Storage& storage) {
    made.root.create_dataset("y", Type::of<int>(), {4}, storage);
  };
  require_error(H5SLAB_ERROR_SHORT_BUFFER, {R"("/x")", "12 bytes"}, [&] { x.write(counting(3)); });
  require_error(H5SLAB_ERROR_SHORT_BUFFER, {}, [&] { x.append(0, 2, counting(1).data(), 4); });
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"maximum is 6"}, [&] { x.resize({7}); });
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {},
                [&] { x.write(counting(1), &h5slab::Space{9}.select_hyperslab({8}, {}, {1})); });
  require_error(H5SLAB_ERROR_EXISTS, {R"("x")"}, [&] { made.root.create_group("x"); });
  refused("no axis 1", [&] { x.append(1, 0, nullptr, 0); });
  refused("no conversion",
          [&] { x.write_values(h5slab::Values::from_strings({"a", "b", "c", "d"})); });
  refused("level from 0 to 9", [&] { create({.filters = {{H5SLAB_FILTER_DEFLATE, {10}}}}); });
  refused("fill value of 4 bytes", [&] { create({.fill_value = {1}}); });
  refused("only a chunked",
          [&] { create({.chunk_shape = {2}, .layout = H5SLAB_LAYOUT_CONTIGUOUS}); });
  refused("chunk", [&] { create({.chunk_shape = {0}}); });
  refused("maximum shape", [] { h5slab::Space(Extents{4}, Extents{3}); });
  CHECK(x.read<int>() == counting(4));
  CHECK(made.root.links().size() == 1);
}

TEST_CASE("strings go to their coordinates, though the file space has another shape") {
  const NewFile made;
  const h5slab::Dataset texts = made.root.create_dataset("texts", Type::string(), {3, 4});
  h5slab::Space corner({2, 2});
  texts.write_values(h5slab::Values::from_strings({"a", "b"}),
                     &corner.select_hyperslab({0, 1}, {}, {2, 1}));
  texts.write_values(h5slab::Values::from_strings({"c"}), &corner.select_indices(Extents{2}));
  const h5slab::Values found = texts.read_values();
  std::string all;
  for (std::uint64_t i = 0; i < 12; ++i) all += found.string(i).empty() ? "." : found.string(i);
  REQUIRE(all == ".a..cb......");
}

TEST_CASE("values are made from their parts, which must fit") {
  const Type number = Type::of<int>();
  const Type list = Type::list(number);
  const std::vector<int> items = counting(3);
  auto parts = h5slab::defaults<h5slab_values_info>();
  parts.count = 3;
  parts.type = number.get();
  parts.data = items.data();
  parts.data_nbytes = 8;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"12 bytes"}, [&] { h5slab::Values::create(parts); });
  parts.data_nbytes = 12;
  const h5slab::Values child = h5slab::Values::create(parts);

  std::array<std::int64_t, 4> offsets{0, 2, 1, 3};
  parts.type = list.get();
  parts.offsets = offsets.data();
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"offsets"},
                [&] { h5slab::Values::create(parts, {child.get()}); });
  offsets = {0, 2, 2, 4};
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"4 elements"},
                [&] { h5slab::Values::create(parts, {child.get()}); });
  offsets[3] = 3;

  NewFile made;
  made.root.create_dataset("lists", Type::list(Type::of<double>()), {3})
      .write_values(h5slab::Values::create(parts, {child.get()}));
  made.root.create_dataset("texts", Type::string(), {3})
      .write_values(h5slab::Values::from_strings({"ü", nullptr, "c"}));
  const h5slab::Values lists = made.file.dataset("lists").read_values({.memory_type = &list});
  CHECK(std::ranges::equal(std::span(lists.info().offsets, 4), offsets));
  CHECK(std::memcmp(lists.child(0).info().data, items.data(), 12) == 0);
  const h5slab::Values texts = made.file.dataset("texts").read_values();
  CHECK((texts.string(0) == "ü" && texts.is_null(1) && texts.string(2) == "c"));
  made.close();
  require_same_file(made.path);
}

}  // namespace test
