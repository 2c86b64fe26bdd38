// What a refresh does to the handles that came from a file.

#include <filesystem>
#include <thread>

#include "support/live_files.hpp"

namespace test {
namespace {

template <class T>
void put_values(const h5slab::File& file, const std::string& path, const std::vector<T>& values) {
  file.object()
      .create_dataset(path, h5slab::Type::of<T>(),
                      h5slab::Space({values.size()}, {H5SLAB_UNLIMITED}), {.chunk_shape = {16}})
      .write(values);
}

void append_and_commit(const h5slab::File& file, const std::string& path, int value) {
  file.dataset(path).append(0, 1, &value, sizeof value);
  file.commit();
}

h5slab::File start_writing(const std::string& path) {
  h5slab::File writer = open_hasty_writer(path);
  put_values(writer, "g/x", counting(3));
  writer.object("g").write_attribute("n", 1);
  writer.commit();
  return writer;
}

struct LiveFile {
  peer::TemporaryFolder folder;
  std::string path = folder / "file.h5";
  h5slab::File writer = start_writing(path);
  h5slab::File reader = open_as_stranger(path);
};

}  // namespace

TEST_CASE("a refresh moves all handles on, however they were opened, but not one that is held") {
  const LiveFile live;
  const h5slab::Type type = h5slab::Type::reference(H5SLAB_REFERENCE_OBJECT);
  const auto reference = live.writer.object("g/x").reference(type);
  const h5slab::Object group = live.reader.object("g");
  const h5slab::Attribute attribute = group.attribute("n");
  std::vector<h5slab::Dataset> datasets;
  datasets.push_back(live.reader.dataset("g/x"));
  datasets.emplace_back(group.open("x"));
  datasets.emplace_back(group.follow(type, reference.data()).object);
  live.reader.object().visit([&](const h5slab::Visit& visit) {
    if (visit.kind == H5SLAB_OBJECT_DATASET) datasets.emplace_back(*visit.object);
    return H5SLAB_VISIT_CONTINUE;
  });
  const h5slab::Dataset held = datasets[0].held();

  for (int count = 4; count < 7; ++count) {
    live.writer.object("g").write_attribute("n", count);
    std::ignore = live.writer.object("g").create_group(std::to_string(count));
    append_and_commit(live.writer, "g/x", count - 1);
    for (const h5slab::Dataset& x : datasets) CHECK(x.read<int>() == counting(count - 1));
    count == 5 ? datasets[1].refresh() : live.reader.refresh();
    for (const h5slab::Dataset& x : datasets) CHECK(x.read<int>() == counting(count));
    CHECK(attribute.read<int>() == std::vector{count});
    CHECK(group.links().size() == count - 2U);
  }
  CHECK(held.read<int>() == counting(3));
}

TEST_CASE("after a refresh a handle stands for what is at its path, or is stale") {
  const LiveFile live;
  const h5slab::Dataset x = live.reader.dataset("g/x");
  const h5slab::Attribute n = live.reader.object("g").attribute("n");
  const auto require_stale_after_commit = [&](const std::string& reason) {
    live.writer.commit();
    live.reader.refresh();
    require_error(H5SLAB_ERROR_STALE, {"/g/x", reason}, [&] { std::ignore = x.read<int>(); });
  };
  live.writer.object().delete_link("g/x");
  live.writer.object("g").delete_attribute("n");
  put_values(live.writer, "g/at its address", counting(3, 50));
  require_stale_after_commit("deleted or moved");
  require_error(H5SLAB_ERROR_STALE, {"attribute"}, [&] { std::ignore = n.read<int>(); });

  put_values(live.writer, "g/x", std::vector{0.5});
  require_stale_after_commit("another type");
  live.writer.object().delete_link("g/x");
  std::ignore = live.writer.object().create_group("g/x");
  require_stale_after_commit("another kind");

  live.writer.object().delete_link("g/x");
  put_values(live.writer, "g/x", counting(40, 9));
  live.writer.commit();
  live.reader.refresh();
  CHECK(x.read<int>() == counting(40, 9));
}

TEST_CASE("a refresh follows a file that is renamed, and takes the one that replaces it") {
  LiveFile live;
  const h5slab::Dataset x = live.reader.dataset("g/x");
  std::filesystem::rename(live.path, live.folder / "moved.h5");
  put_values(open_hasty_writer(live.path), "g/x", counting(2, 70));
  append_and_commit(live.writer, "g/x", 3);
  REQUIRE(live.reader.wait_for_commit(0));
  CHECK(x.read<int>() == counting(4));
  live.writer.close();
  CHECK(!live.reader.wait_for_commit(0));
  std::filesystem::remove(live.folder / "moved.h5");
  REQUIRE(live.reader.wait_for_commit(0));
  CHECK(x.read<int>() == counting(2, 70));
}

TEST_CASE("a file that a link leads to keeps its commit until the top one is refreshed") {
  const LiveFile live;
  const std::string top_path = live.folder / "top.h5";
  open_hasty_writer(top_path).object().link_external("far", "file.h5", "/g");
  const h5slab::File top = open_with_swmr(top_path);
  CHECK(top.dataset("far/x").read<int>() == counting(3));
  append_and_commit(live.writer, "g/x", 3);
  const h5slab::Dataset x = top.dataset("far/x");
  CHECK(x.read<int>() == counting(3));
  REQUIRE(top.wait_for_commit(0));
  CHECK(x.read<int>() == counting(4));
  CHECK(std::string(x.object().info().path) == "/far/x");
}

TEST_CASE("a wait ends with the next commit, and for nothing else") {
  const LiveFile live;
  put_values(live.writer, "large", counting(100'000));
  CHECK(!live.reader.wait_for_commit(0.02));
  std::jthread committer([&] { live.writer.commit(); });
  CHECK(live.reader.wait_for_commit());
  committer.join();
  CHECK(live.reader.object().links().size() == 2);
  CHECK(!live.reader.wait_for_commit(0));
  CHECK(!live.writer.wait_for_commit());
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"timeout"},
                [&] { std::ignore = live.reader.wait_for_commit(-1); });
}

TEST_CASE("threads read whole commits while another refreshes", "[threads]") {
  const Sample sample({.shape = {40'000}, .chunks = {1000}});
  const h5slab::File reader = open_with_swmr(sample.path());
  const h5slab::File writer = open_hasty_writer(sample.path());
  const h5slab::Dataset shared = reader.dataset("x");
  std::atomic<int> wrong_count = 0;
  std::atomic<int> read_count = 0;
  const auto read = [&](const std::stop_token& token) {
    while (!token.stop_requested()) {
      const std::vector<int> found =
          ++read_count % 2 == 0 ? shared.read<int>() : reader.dataset("x").read<int>();
      if (found != counting(found.size(), found[0])) ++wrong_count;
    }
  };
  {
    const std::array threads{std::jthread(read), std::jthread(read)};
    for (int first = 1; first < 40 || read_count < 40; ++first) {
      writer.dataset("x").write(counting(40'000, first));
      writer.commit();
      reader.refresh();
      REQUIRE(shared.read<int>().at(0) == first);
    }
  }
  CHECK(wrong_count == 0);
}

}  // namespace test
