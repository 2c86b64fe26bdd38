// h5slab_object_visit and h5slab_space_visit_blocks.

#include <algorithm>
#include <numeric>

#include "support/testing.hpp"

namespace test {
namespace {

// The tree has a cycle, a second link to a dataset, and soft links to a group and to nothing.
void write_tangled_tree(hid_t file) {
  const Id group = peer::create_group(file, "g");
  peer::create_dataset(group, "x", {.shape = {2}});
  peer::create_dataset(peer::create_group(group, "h"), "y", {.shape = {2}});
  ok(H5Lcreate_hard(file, "g", file, "g/h/up", H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Lcreate_hard(file, "g/x", file, "z", H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Lcreate_soft("/g/h", file, "soft", H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Lcreate_soft("/none", file, "broken", H5P_DEFAULT, H5P_DEFAULT));
}

using VisitedPaths = std::vector<std::string>;

// Returns the paths that a visit comes to, if it answers `next` at one of them.
VisitedPaths visited_with(const h5slab::Object& start, const std::string& at,
                          h5slab_visit_next next) {
  VisitedPaths paths;
  start.visit([&](const h5slab::Visit& visit) {
    if (visit.parent != nullptr) paths.push_back(visit.path);
    return visit.path == at ? next : H5SLAB_VISIT_CONTINUE;
  });
  return paths;
}

}  // namespace

TEST_CASE("a visit comes to the links that H5Lvisit does, in its order") {
  const Sample sample(write_tangled_tree);
  const bool is_descending = GENERATE(false, true);
  VisitedPaths found;
  h5slab::File(sample.path())
      .object()
      .visit(
          [&](const h5slab::Visit& visit) {
            if (visit.parent != nullptr) found.push_back(visit.path);
            if (visit.path == "g/h/up") CHECK(visit.first_path == std::string("g"));
            CHECK((visit.object != nullptr) == (visit.link.link_kind == H5SLAB_LINK_HARD));
          },
          {.is_descending = is_descending});
  VisitedPaths expected;
  const auto note = [](hid_t, const char* name, const H5L_info_t*, void* paths) -> herr_t {
    static_cast<VisitedPaths*>(paths)->emplace_back(name);
    return 0;
  };
  ok(H5Lvisit(peer::open_file(sample.path()), H5_INDEX_NAME,
              is_descending ? H5_ITER_DEC : H5_ITER_INC, note, &expected));
  CHECK(found == expected);
}

TEST_CASE("a visit stops, skips and enters where its callback says") {
  const Sample sample(write_tangled_tree);
  const h5slab::Object root = h5slab::File(sample.path()).object();
  CHECK(visited_with(root, "g", H5SLAB_VISIT_STOP) == VisitedPaths{"broken", "g"});
  CHECK(visited_with(root, "g", H5SLAB_VISIT_SKIP) == VisitedPaths{"broken", "g", "soft", "z"});
  CHECK(std::ranges::count(visited_with(root, "soft", H5SLAB_VISIT_ENTER), "soft/y") == 1);
  require_error(H5SLAB_ERROR_NOT_FOUND, {"none"},
                [&] { visited_with(root, "broken", H5SLAB_VISIT_ENTER); });
  CHECK(h5slab_object_visit(root.get(), nullptr, nullptr, nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
}

TEST_CASE("a visit passes over what its callback has deleted") {
  const Sample sample(write_tangled_tree);
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  VisitedPaths paths;
  file.object().visit([&](const h5slab::Visit& visit) {
    paths.push_back(visit.path);
    if (visit.path != "broken") return;
    for (const char* name : {"g/h/up", "g", "soft"}) file.object().delete_link(name);
  });
  CHECK(paths == VisitedPaths{"", "broken", "z"});
}

TEST_CASE("a visit goes on past a damaged object only if it is told of failures") {
  const Sample sample(write_tangled_tree);
  const std::uint64_t address = peer::address_of(sample.open_with_peer("g/h/y"));
  ByteVector bytes = load_file(sample.path());
  bytes[address] = 99;
  save_file(sample.path(), bytes);
  const h5slab::Object root = h5slab::File(sample.path()).object();
  VisitedPaths paths;
  VisitedPaths failed;
  const auto note = [&](const h5slab::Visit& visit) { paths.push_back(visit.path); };
  require_error(H5SLAB_ERROR_CORRUPT, {"/g/h/y"}, [&] { root.visit(note); });
  root.visit(note, {.on_failure = [&](const std::string& path, const h5slab::Error& /*error*/) {
               failed.push_back(path);
             }});
  CHECK(failed == VisitedPaths{"g/h/y"});
  CHECK(paths.back() == "z");
}

TEST_CASE("blocks cover each element once, and cut no chunk") {
  for_each_seed(40, [](Random& random) {
    const Extents shape{random.between(1, 20), random.between(1, 20)};
    const Extents chunk{random.between(1, 8), random.between(1, 8)};
    const bool in_row_order = random.one_in(2);
    const std::uint64_t nbytes = random.skewed(300);
    std::vector<std::uint64_t> offsets;
    const auto note = [&](const h5slab::Space& block, const Extents& /*usual_shape*/) {
      const Extents points = block.points(0, block.selected_count());
      for (std::size_t i = 0; i < points.size(); i += 2) {
        offsets.push_back(points[i] * shape[1] + points[i + 1]);
      }
      CHECK(block.selected_count() <= std::max(nbytes, chunk[0] * chunk[1]));
      if (!in_row_order) CHECK(points[0] % chunk[0] + points[1] % chunk[1] == 0);
    };
    h5slab::Space(shape).visit_blocks(note, {.chunk_shape = chunk,
                                             .other_chunk_shape = {3, 5},
                                             .max_nbytes = nbytes,
                                             .in_row_order = in_row_order});
    if (!in_row_order) std::ranges::sort(offsets);
    std::vector<std::uint64_t> all(peer::product(shape));
    std::iota(all.begin(), all.end(), 0);
    CHECK(offsets == all);
  });
}

TEST_CASE("blocks leave out the chunks that were never written") {
  const Sample sample([](hid_t file) {
    const Id x = peer::create_dataset(file, "x", {.shape = {1'000'000'000}, .chunks = {10}});
    peer::write_box(x, {25}, {10}, counting(10).data());
  });
  const h5slab::Dataset x = sample.open();
  std::uint64_t count = 0;
  x.space().visit_blocks(
      [&](const h5slab::Space& block, const Extents&) { count += block.selected_count(); },
      {.chunk_shape = {10}, .written_in = {&x}});
  CHECK(count == 20);
}

}  // namespace test
