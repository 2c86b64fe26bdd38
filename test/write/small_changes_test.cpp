// Small changes share their flushes of libhdf5, and nothing can tell.

#include <fmt/core.h>

#include "support/watched_disk.hpp"
#include "write/session/writer.hpp"

namespace test {
namespace {

using h5slab::File;
using h5slab::Object;
using h5slab::Type;

peer::Format old_or_new() {
  return GENERATE(peer::Format::earliest, peer::Format::latest);
}

std::string name_of(int number) {
  return fmt::format("item {:04}", number);
}

void add_numbered_datasets(hid_t group, int count) {
  for (int i = 0; i < count; ++i) {
    const Id x = peer::create_dataset(group, name_of(i), {.shape = {1}});
    peer::write_all(x, &i);
    const std::string text = name_of(i);
    const char* const pointer = text.c_str();
    const Id type(H5Tcopy(H5T_C_S1));
    ok(H5Tset_size(type, H5T_VARIABLE));
    peer::add_attribute(x, "label", type, {}, static_cast<const void*>(&pointer));
  }
}

// Returns after how many of the steps libhdf5 had been flushed.
int count_flushes(const File& file, int steps, const std::function<void(int)>& step) {
  const slab::Writer& writer = slab::writer_of(*file.get()->now());
  int count = 0;
  for (int i = 0; i < steps; ++i) {
    const std::uint64_t before = writer.flushed_at();
    step(i);
    count += writer.flushed_at() != before ? 1 : 0;
  }
  return count;
}

std::string told_of(const Object& object) {
  const h5slab_object_info info = object.info();
  std::string text = fmt::format("{} {} {} {} {} {} {} {}", static_cast<int>(info.kind),
                                 info.link_count, info.comment, info.modification_time,
                                 info.tracks_link_order, info.tracks_attribute_order,
                                 object.count_attributes(), object.has_attribute("a"));
  if (object.has_attribute("a")) {
    const h5slab::Attribute a = object.attribute("a");
    text += a.type().info().description;
    for (const int value : a.read<int>()) text += fmt::format(" {}", value);
  }
  if (info.kind != H5SLAB_OBJECT_GROUP) return text;
  text += fmt::format(" {}", object.count_links());
  for (const char* name : {"0", "1", "2", "3", ".", "0/1"}) {
    const std::optional<h5slab::Entry> link = object.find_link(name);
    if (!link) continue;
    text += fmt::format(" [{} {} {} {} {} {}]", name, static_cast<int>(link->link_kind),
                        link->address, link->creation_order, link->target_path, link->target_file);
  }
  return text;
}

std::string told_of(const h5slab::Dataset& dataset) {
  const h5slab_dataset_info info = dataset.info();
  std::string text = fmt::format("{} {} {} {} {} {}", dataset.type().info().description,
                                 static_cast<int>(info.layout), static_cast<int>(info.chunk_index),
                                 info.has_fill_value, static_cast<int>(info.fill_time),
                                 static_cast<int>(info.allocation_time));
  for (int axis = 0; const std::uint64_t length : dataset.space().shape()) {
    text += fmt::format(" {}/{}", length, info.chunk_shape[axis++]);
  }
  for (std::size_t i = 0; i < info.filter_count; ++i) {
    const h5slab_filter_info filter = dataset.filter(i);
    text += fmt::format(" [{} {} {}", filter.id, filter.is_optional, filter.name);
    for (const auto value : std::span(filter.parameters, filter.parameter_count)) {
      text += fmt::format(" {}", value);
    }
  }
  return text;
}

// It may lift the limits in `max_shape`.
h5slab::Storage random_storage(Random& random, bool is_for_int, Extents& max_shape) {
  h5slab::Storage storage;
  if (is_for_int && random.one_in(2)) storage.fill_value = {7, 0, 0, 0};
  if (random.one_in(3)) return storage;
  storage.chunk_shape = Extents(max_shape.size(), random.one_of<std::uint64_t>({3, 4}));
  for (auto& length : max_shape) length = random.one_in(2) ? H5SLAB_UNLIMITED : length;
  if (random.one_in(2)) storage.filters = {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE}};
  if (is_for_int && random.one_in(2)) storage.filters = {{H5Z_FILTER_SCALEOFFSET, {2, 0}}};
  return storage;
}

// Spoils the signature of the last structure that has it.
void damage_last(const std::string& path, std::string_view signature) {
  ByteVector bytes = load_file(path);
  const auto found = std::ranges::find_end(bytes, signature);
  REQUIRE(!found.empty());
  found.front() = 'x';
  save_file(path, bytes);
}

}  // namespace

TEST_CASE("a loop of small changes flushes libhdf5 only a few times") {
  constexpr int kSteps = 200;
  const Sample sample([](hid_t file) { add_numbered_datasets(file, kSteps); }, old_or_new());
  const File file(sample.path(), H5SLAB_MODE_UPDATE);
  const Object root = file.object();
  const auto flushes_of = [&](const std::function<void(int)>& step) {
    return count_flushes(file, kSteps, step);
  };
  CHECK(flushes_of([&](int i) { root.open(name_of(i)).write_attribute("n", i); }) <= 1);
  CHECK(flushes_of([&](int i) {
          const h5slab::Dataset x = root.create_dataset(fmt::format("new {}/x", root.count_links()),
                                                        Type::of<int>(), {1U + i});
          x.write(counting(x.space().shape()[0]));
          x.object().write_attribute("n", x.object().info().link_count);
        }) <= 8);
  CHECK(flushes_of([&](int i) {
          root.create_dataset(fmt::format("packed {}", i), Type::of<int>(), {1U + i},
                              {.filters = {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE}}})
              .write(counting(1 + i));
        }) <= 1);
  CHECK(flushes_of([&](int i) { root.link_soft(fmt::format("soft {}", i), "/"); }) == 0);
  root.create_dataset("model", Type::of<int>(), {3}).write(counting(3));
  CHECK(flushes_of([&](int i) { root.open("model").copy_to(root, fmt::format("copy {}", i)); }) <=
        1);
  CHECK(flushes_of([&](int i) { root.move_link(name_of(i), name_of(-1 - i)); }) <= 1);
  CHECK(flushes_of([&](int i) { root.delete_link(name_of(-1 - i)); }) <= 1);
  CHECK(file.dataset("copy 150").read<int>() == counting(3));
  CHECK(file.dataset("packed 150").read<int>() == counting(151));
  CHECK(file.dataset("new 350/x").read<int>() == counting(151));
}

TEST_CASE("a large group of another writer takes new objects without a flush for each") {
  const Sample sample(
      [](hid_t file) {
        for (int i = 0; i < 40'000; ++i) {
          ok(H5Lcreate_soft("/", file, name_of(-1 - i).c_str(), H5P_DEFAULT, H5P_DEFAULT));
        }
      },
      old_or_new());
  const File file(sample.path(), H5SLAB_MODE_UPDATE);
  CHECK(count_flushes(file, 200, [&](int i) { file.object().create_group(name_of(i)); }) <= 1);
}

TEST_CASE("chunks that leave a full cache unfinished leave holes that are used again") {
  constexpr int kCount = 200;
  constexpr int kRounds = 10;
  constexpr std::uint64_t kStep = 512;
  const peer::TemporaryFolder folder;
  Random random(1);
  const ByteVector values = random.bytes(kRounds * kStep * sizeof(int));
  const auto write = [&](const std::string& path, std::size_t cache_nbytes) {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.write_cache_nbytes = cache_nbytes;
    File file(path, H5SLAB_MODE_CREATE, options);
    std::vector<h5slab::Dataset> all;
    all.reserve(kCount);
    for (int i = 0; i < kCount; ++i) {
      all.push_back(file.object().create_dataset(
          name_of(i), Type::of<int>(), h5slab::Space({0}, {H5SLAB_UNLIMITED}),
          {.chunk_shape = {1 << 14}, .filters = {{H5SLAB_FILTER_DEFLATE}}}));
    }
    for (std::size_t at = 0; at < values.size(); at += kStep * sizeof(int)) {
      for (const auto& x : all) x.append(0, kStep, &values[at], kStep * sizeof(int));
    }
    file.close();
    return std::filesystem::file_size(path);
  };
  const auto least_nbytes = write(folder / "roomy.h5", 64 << 20);
  CHECK(write(folder / "tight.h5", 3 << 20) < least_nbytes + least_nbytes / 8);
  ByteVector found(values.size());
  for (int i = 0; i < kCount; ++i) {
    ok(H5Dread(peer::open_dataset(folder / "tight.h5", name_of(i)), H5T_NATIVE_INT, H5S_ALL,
               H5S_ALL, H5P_DEFAULT, found.data()));
    require_same(found, values);
  }
}

TEST_CASE("what libhdf5 tells of a changed object is what the parser finds later") {
  const peer::Format format = old_or_new();
  for_each_seed(4, [&](Random& random) {
    const Sample sample([](hid_t) {}, format);
    const File file(sample.path(), H5SLAB_MODE_UPDATE);
    std::vector<Object> objects;
    objects.push_back(file.object());
    for (int step = 0; step < 60; ++step) {
      const Object object = objects[random.below(objects.size())].open(".");
      const std::string name = std::to_string(random.below(4));
      const bool is_free = object.info().kind == H5SLAB_OBJECT_GROUP && !object.find_link(name);
      switch (random.below(is_free ? 8 : 2)) {
        case 0: {
          const std::vector<int> values = counting(random.below(4), step);
          const h5slab::Space space(Extents{values.size()});
          const Type stored = random.one_in(3) ? Type::of<double>() : Type::of<int>();
          object.write_attribute(random.one_of({"a", "b"}), Type::of<int>(), values.data(),
                                 values.size() * sizeof(int), &space, &stored);
          break;
        }
        case 1: object.set_comment(std::string(random.below(3), 'c')); break;
        case 2: object.link_soft(name, "/nowhere"); break;
        case 3: object.link_external(name, "other.h5", "/x"); break;
        case 4: object.link_hard(name, objects[random.below(objects.size())]); break;
        case 5:
          objects.push_back(object.create_dataset(name, Type::of<int>(), {2}).object());
          break;
        default: objects.push_back(object.create_group(name, random.one_in(2)));
      }
      std::vector<std::string> before;
      before.reserve(objects.size());
      for (const Object& each : objects) before.push_back(told_of(each.open(".")));
      if (!random.one_in(3)) continue;
      std::ignore = file.info();  // It flushes.
      for (std::size_t i = 0; i < objects.size(); ++i) {
        REQUIRE(told_of(objects[i].open(".")) == before[i]);
      }
    }
  });
}

TEST_CASE("a dataset that follows a precedent is described as the parser finds it") {
  const peer::Format format = old_or_new();
  for_each_seed(2, [&](Random& random) {
    const Sample sample([](hid_t) {}, format);
    auto options = h5slab::defaults<h5slab_file_options>();
    options.format = format == peer::Format::latest ? H5SLAB_FORMAT_LATEST : options.format;
    const File file(sample.path(), H5SLAB_MODE_UPDATE, options);
    const Type number = Type::of<int>();
    const std::array types{
        Type::of<int>(), Type::of<int>().with_byte_order(H5SLAB_BIG_ENDIAN),
        Type::compound({{"a", number.get(), 0, nullptr}, {"b", number.get(), 4, nullptr}}),
        Type::compound({{"b", number.get(), 4, nullptr}, {"a", number.get(), 0, nullptr}})};
    std::vector<std::string> at_first;
    for (int i = 0; i < 200; ++i) {
      const std::size_t kind = random.below(types.size());
      const Extents shape(random.between(1, 2), random.between(4, 9));
      Extents most = shape;
      const h5slab::Storage storage = random_storage(random, kind == 0, most);
      at_first.push_back(told_of(file.object().create_dataset(
          name_of(i), types[kind], h5slab::Space(shape, most), storage)));
    }
    file.commit();
    for (int i = 0; i < 200; ++i) REQUIRE(told_of(file.dataset(name_of(i))) == at_first[i]);
  });
}

TEST_CASE("old objects read right while libhdf5 writes out parts of its cache") {
  constexpr int kOld = 20;
  const Sample sample([](hid_t file) { add_numbered_datasets(file, kOld); }, old_or_new());
  const File file(sample.path(), H5SLAB_MODE_UPDATE);
  const slab::Writer& writer = slab::writer_of(*file.get()->now());
  const Object made = file.object().create_group("made");
  int mixed_count = 0;
  for (int i = 0; i < 600; ++i) {
    made.create_group(name_of(i)).write_attribute("text", std::string(20'000, 'x'));
    if (i % 150 < 140) continue;
    mixed_count += writer.has_mixed_bytes() ? 1 : 0;
    const Object old = file.object(name_of(i % kOld));
    REQUIRE(old.info().link_count == 1);
    REQUIRE(old.attribute("label").read_values().string(0) == name_of(i % kOld));
  }
  CHECK(mixed_count > 0);
}

TEST_CASE("a failure in a series of edits costs none of those before it") {
  const Sample sample([](hid_t file) {
    add_numbered_datasets(file, 10);
    peer::write_all(peer::create_dataset(file, "damaged", {.shape = {9}, .chunks = {3}}),
                    counting(9).data());
  });
  damage_last(sample.path(), "TREE\1");
  {
    File file(sample.path(), H5SLAB_MODE_UPDATE);
    const Object root = file.object();
    root.create_dataset("new", Type::of<int>(), {3}).write(counting(3));
    for (int i = 0; i < 10; i += 2) {
      root.open(name_of(i)).write_attribute("label", std::string("gone"));
      root.delete_link(name_of(i));
      root.open(name_of(i + 1)).write_attribute("label", std::string(i, 'x'));
      root.move_link(name_of(i + 1), name_of(i));
      CHECK_THROWS_AS(root.delete_link("damaged"), h5slab::Error);
    }
    file.close();
  }
  const File file(sample.path());
  CHECK(file.object().count_links() == 7);
  CHECK(file.dataset("new").read<int>() == counting(3));
  for (int i = 0; i < 10; i += 2) {
    CHECK(file.dataset(name_of(i)).read<int>() == std::vector{i + 1});
    CHECK(file.object(name_of(i)).attribute("label").read_values().string(0) ==
          std::string(i, 'x'));
  }
  CHECK(ok(H5Lexists(peer::open_file(sample.path()), "damaged", H5P_DEFAULT)) > 0);
}

TEST_CASE("damage in a group fails the links that meet it, and costs no other change") {
  const peer::Format format = old_or_new();
  const Sample sample([](hid_t file) { add_numbered_datasets(peer::create_group(file, "g"), 300); },
                      format);
  damage_last(sample.path(), format == peer::Format::earliest ? "SNOD" : "BTLF");
  std::vector<std::string> made{"other"};
  int failures = 0;
  {
    File file(sample.path(), H5SLAB_MODE_UPDATE);
    file.object().create_dataset("other", Type::of<int>(), {3}).write(counting(3));
    for (int i = 0; i < 200; ++i) {
      // The later names come after all others, where a search stops before it reaches a leaf.
      const std::string path = fmt::format("g/{} {}/x", i < 100 || i % 2 == 0 ? "a" : "z", i);
      try {
        if (i == 150) file.object().move_link("g/a 0/x", "g/zz");
        file.object().create_dataset(path, Type::of<int>(), {3}).write(counting(3));
        made.push_back(path);
      } catch (const h5slab::Error&) {
        ++failures;
      }
    }
    file.close();
  }
  // A new-style group shifts links between neighbouring leaves, so it takes none at all.
  CHECK(failures == (format == peer::Format::earliest ? 51 : 200));
  const File file(sample.path());
  for (const std::string& path : made) REQUIRE(file.dataset(path).read<int>() == counting(3));
}

TEST_CASE("a dataset that is refused takes the groups that were made for it along") {
  const peer::TemporaryFolder folder;
  const File file(folder / "file.h5", H5SLAB_MODE_CREATE);
  const Object home = file.object().create_group("home");
  home.create_dataset("precedent", Type::of<int>(), {4}, {.chunk_shape = {2}});
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {},
                [&] { home.create_dataset("a/b/x", Type::of<int>(), {4}, {.chunk_shape = {9}}); });
  CHECK(home.count_links() == 1);
  home.create_dataset("a/b/x", Type::of<int>(), {4}, {.chunk_shape = {4}}).write(counting(4));
  CHECK(file.dataset("home/a/b/x").read<int>() == counting(4));
}

TEST_CASE("a dataset reads while the header of its committed type shrinks") {
  const Sample sample([](hid_t file) {
    const Id type(H5Tcopy(H5T_NATIVE_INT));
    ok(H5Tcommit2(file, "type", type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    peer::write_all(peer::create_dataset(file, "x", {.type = type, .shape = {3}}),
                    counting(3).data());
  });
  const File file(sample.path(), H5SLAB_MODE_UPDATE);
  const std::vector<int> values = counting(7500);
  const h5slab::Space space(Extents{values.size()});
  file.object().create_dataset("precedent", Type::of<int>(), {1});
  file.object("type").write_attribute("a", Type::of<int>(), values.data(), 30'000, &space);
  file.commit();
  file.object("type").delete_attribute("a");
  file.object().create_dataset("y", Type::of<int>(), space).write(values);
  CHECK(file.dataset("x").read<int>() == counting(3));
}

TEST_CASE("a file does not grow past what its addresses reach") {
  const Sample sample([](hid_t) {}, peer::Format::earliest,
                      [](hid_t creation) { ok(H5Pset_sizes(creation, 2, 4)); });
  {
    File file(sample.path(), H5SLAB_MODE_UPDATE);
    file.object().create_dataset("small", Type::of<int>(), {9}).write(counting(9));
    const h5slab::Dataset large =
        file.object().create_dataset("large", Type::of<int>(), {20'000}, {.chunk_shape = {1000}});
    require_error(H5SLAB_ERROR_IO, {"short addresses"}, [&] { large.write(counting(20'000)); });
    file.close();
  }
  CHECK(sample.open("small").read<int>() == counting(9));
  CHECK(sample.open("large").read<int>() == std::vector(20'000, 0));
}

TEST_CASE("commits that need not outlast a power cut make no syncs, until an open wants them") {
  const peer::TemporaryFolder folder;
  const auto sync_count = [](const WatchedDisk& disk) {
    return std::ranges::count_if(disk.calls, [](const WatchedDisk::Call& call) {
      return call.kind == WatchedDisk::Call::Kind::sync ||
             call.kind == WatchedDisk::Call::Kind::sync_name;
    });
  };
  WatchedDisk disk;
  const File hasty = disk.open(
      folder / "file.h5",
      {.limits = {}, .mode = slab::OpenMode::create, .durability = slab::Durability::process});
  hasty.object().write_attribute("n", 1);
  hasty.commit();
  CHECK(sync_count(disk) == 0);
  const File careful(folder / "file.h5", H5SLAB_MODE_UPDATE);
  CHECK(sync_count(disk) == 2);
  hasty.object().write_attribute("n", 2);
  hasty.commit();
  CHECK(sync_count(disk) == 6);
}

}  // namespace test
