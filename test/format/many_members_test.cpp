// What it costs to count, list and look up many links or attributes, and to find many paths.

#include "file/object.hpp"
#include "support/watched_file.hpp"

namespace test {
namespace {

std::string member_name(int i, std::size_t length = 8) {
  return fmt::format("{:0{}}", i * 7919 % 100003, length);
}

void add_links(hid_t group, int count, std::size_t length = 8) {
  for (int i = 0; i < count; ++i) {
    ok(H5Lcreate_soft("/", group, member_name(i, length).c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

void add_attributes(hid_t object, int count, std::uint64_t size = 1) {
  for (int i = 0; i < count; ++i) {
    peer::add_attribute(object, member_name(i), H5T_NATIVE_INT, {size}, counting(size, i).data());
  }
}

// Keeps links and attributes in the header, where a new format would not.
void keep_compact(hid_t creation) {
  ok(H5Pset_link_phase_change(creation, 1000, 900));
  ok(H5Pset_attr_phase_change(creation, 1000, 900));
}

}  // namespace

TEST_CASE("links and attributes are counted and found in every kind of storage") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::latest);
  const bool is_compact = GENERATE(false, true);
  const int count = GENERATE(0, 5, 40, 400);
  const Sample sample(
      [&](hid_t file) {
        const Id group = peer::create_group(file, "g", is_compact ? keep_compact : peer::Tweak());
        add_links(group, count);
        add_attributes(group, count);
      },
      format);
  WatchedFile watched(sample.path());
  const h5slab::Object group = watched.open().object("g");
  std::ignore = group.info();  // It reads the header.
  watched.reads = 0;
  CHECK(std::cmp_equal(group.count_links(), count));
  CHECK(std::cmp_equal(group.count_attributes(), count));
  if (format == peer::Format::latest) CHECK(watched.reads <= 2);
  CHECK(std::ssize(group.links()) == count);
  CHECK(std::ssize(group.attributes()) == count);
  for (int i = 0; i < count; ++i) {
    REQUIRE(group.find_link(member_name(i)));
    REQUIRE(group.attribute(member_name(i)).read<int>() == std::vector{i});
  }
  CHECK(!group.find_link("none"));
  CHECK(!group.has_attribute("none"));
  CHECK(group.has_attribute(member_name(0)) == (count > 0));
}

TEST_CASE("a look-up in a long header parses each name once, and then only its own") {
  const Sample sample([](hid_t file) { add_attributes(file, 200); });
  const auto file = slab::File::open_committed(sample.path(), {});
  int parsed = 0;
  int visited = 0;
  const auto name_in = [&](const slab::Message& message) {
    ++parsed;
    return std::string(slab::Cursor(message.body, 8).terminated_text());
  };
  for (int i = 0; i < 200; ++i) {
    slab::Object::root(file).header().for_each_named(
        slab::MessageType::attribute, member_name(i), name_in,
        [&](const slab::Message& /*message*/) { ++visited; });
  }
  CHECK(parsed == 200);
  CHECK(visited == 200);
}

TEST_CASE("attributes that outgrow the cache of blocks are not read again for each of them") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::latest);
  const int count = format == peer::Format::earliest ? 120 : 2000;
  const std::uint64_t size = format == peer::Format::earliest ? 15000 : 900;
  const Sample sample([&](hid_t file) { add_attributes(file, count, size); }, format);
  WatchedFile watched(sample.path());
  const h5slab::Object root = watched.open().object();
  std::int64_t sum = 0;
  for (const h5slab::Entry& entry : root.attributes())
    sum += root.attribute(entry.name).read<int>()[0];
  CHECK(sum == count * (count - 1) / 2);
  CHECK(watched.nbytes < 5 * std::filesystem::file_size(sample.path()));
}

TEST_CASE("listing a group reads its names once, though they outgrow the cache of blocks") {
  const Sample sample([](hid_t file) { add_links(file, 2000, 3000); }, peer::Format::latest);
  WatchedFile watched(sample.path());
  CHECK(watched.open().object().links().size() == 2000);
  CHECK(watched.nbytes < 2 * std::filesystem::file_size(sample.path()));
}

TEST_CASE("a search for a path stops at the object, and later ones build on it") {
  constexpr int kCount = 300;
  const auto path_of = [](int i) { return fmt::format("/{:02}/{:03}", i / 20, i); };
  const Sample sample(
      [&](hid_t file) {
        for (int i = 0; i < kCount; ++i) {
          if (i % 20 == 0) peer::create_group(file, path_of(i).substr(0, 3));
          peer::create_group(file, path_of(i));
        }
      },
      GENERATE(peer::Format::earliest, peer::Format::latest));
  WatchedFile watched(sample.path());
  const h5slab::File file = watched.open();
  CHECK(file.object().find_path() == "/");
  CHECK(file.object(path_of(2)).find_path() == path_of(2));
  CHECK(watched.reads < 40);

  std::vector<h5slab::Object> objects;
  objects.reserve(kCount);
  for (int i = 0; i < kCount; ++i) objects.push_back(file.object(path_of(i)));
  int searches = 0;
  for (int i = 0; i < kCount; ++i) {
    file.get()->now()->container().refresh();  // Without cached blocks, any search shows as reads.
    watched.reads = 0;
    REQUIRE(objects[i].find_path() == path_of(i));
    if (watched.reads > 0) ++searches;
  }
  CHECK(searches <= 4);
}

}  // namespace test
