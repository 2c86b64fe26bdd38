// Writing to files that others made, and for others to read.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "support/file_comparison.hpp"
#include "support/file_model.hpp"
#include "support/spelling.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

// What there is to read at each path, or why it cannot be read.
class Inventory {
 public:
  explicit Inventory(const std::string& path) { walk(h5slab::File(path).object(), ""); }

  std::map<std::string, std::string> items;
  std::vector<std::string> growable;  // Datasets whose first axis is unlimited.

 private:
  void note(const std::string& name, const std::function<std::string()>& spell) {
    try {
      items[name] = spell();
    } catch (const h5slab::Error& error) {
      items[name] = h5slab_status_name(error.status());
    }
  }

  void walk(const h5slab::Object& object, const std::string& path) {
    if (!seen_.insert(object.info().address).second) return;
    for (const h5slab::Entry& entry : object.attributes()) {
      note(path + "@" + entry.name,
           [&] { return spell_ours(object, object.attribute(entry.name).read_values()); });
    }
    if (object.info().kind == H5SLAB_OBJECT_DATASET) {
      note(path + "=", [&] { return spell_dataset(object, path); });
    }
    if (object.info().kind != H5SLAB_OBJECT_GROUP) return;
    for (const h5slab::Entry& link : object.links()) {
      note(path + "/" + link.name, [&] {
        if (link.link_kind == H5SLAB_LINK_HARD) {
          walk(object.open(link.name), path + "/" + link.name);
        }
        return fmt::format("{} {} {} {}", link.address, link.creation_order, link.target_file,
                           link.target_path);
      });
    }
  }

  std::string spell_dataset(const h5slab::Object& object, const std::string& path) {
    const h5slab::Dataset dataset(object);
    const h5slab_space_info space = dataset.space().info();
    if (space.element_count > 1 << 22) return "large";
    std::string text = spell_ours(object, dataset.read_values());
    if (space.rank > 0 && space.max_shape[0] == H5SLAB_UNLIMITED && space.element_count > 0) {
      growable.push_back(path);
    }
    return text;
  }

  std::set<std::uint64_t> seen_;
};

// Appends a copy of the whole dataset, and returns whether it now reads as that.
bool doubles(const h5slab::Dataset& dataset) {
  const h5slab::Values old = dataset.read_values();
  const Extents shape = dataset.space().shape();
  dataset.append_values(0, shape[0], old);
  for (Extents start(shape.size()); start[0] <= shape[0]; start[0] += shape[0]) {
    h5slab::Space half = dataset.space();
    const h5slab::Values now =
        dataset.read_values({.file_space = &half.select_hyperslab(start, {}, shape)});
    if (spell_ours(dataset.object(), now) != spell_ours(dataset.object(), old)) return false;
  }
  return true;
}

// Returns how many of its datasets grew. The one at `not_to_grow` must only stay as it is.
int append_and_compare(const std::string& path, const std::string& not_to_grow = {}) {
  Inventory before(path);
  std::erase(before.growable, not_to_grow);
  h5slab::File file(path, H5SLAB_MODE_UPDATE);
  file.object()
      .create_dataset("added/x", h5slab::Type::of<int>(), {5000},
                      {.filters = {{H5SLAB_FILTER_DEFLATE}}})
      .write(counting(5000));
  file.object().write_attribute("added", "text");
  int grown = 0;
  for (const std::string& name : before.growable) {
    INFO(name);
    try {
      CHECK(doubles(file.dataset(name)));
      before.items.erase(name + "=");
      ++grown;
    } catch (const h5slab::Error& error) {
      INFO(error.what());
      CHECK(error.status() == H5SLAB_ERROR_UNSUPPORTED);
    }
  }
  file.close();

  const Inventory after(path);
  for (const auto& [name, text] : before.items) {
    if (!after.items.contains(name) || after.items.at(name) != text) {
      FAIL_CHECK(name << " has changed");
    }
  }
  CHECK(h5slab::File(path).dataset("added/x").read<int>() == counting(5000));
  Tally tally;
  compare_file(path, tally);
  CHECK(tally.datasets > 0);
  return grown;
}

}  // namespace

TEST_CASE("appending to a file of every kind of object leaves the rest unchanged") {
  const Sample sample(write_zoo, GENERATE(peer::Format::earliest, peer::Format::latest));
  CHECK(append_and_compare(sample.path()) > 0);
}

TEST_CASE("appending to copies of the corpus leaves all their other objects unchanged") {
  const std::set<std::string> paths = corpus_files();
  if (paths.empty()) return skip(kNoCorpus);
  Random random(1);
  int files = 0;
  int grown = 0;
  int refused = 0;
  for (const std::string& original : paths) {
    if (!is_full_run() && !random.one_in(15)) continue;
    INFO(original);
    const peer::TemporaryFolder folder;
    const std::string path = folder / "copy.h5";
    const ByteVector bytes = load_file(original);
    save_file(path, bytes);
    try {
      h5slab::File(path, H5SLAB_MODE_UPDATE).object().create_group("trial");
    } catch (const h5slab::Error& error) {
      require_same(load_file(path), bytes);
      // libhdf5 would crash on that list, or take all memory.
      const bool has_outdated_list =
          std::string_view(error.what()).find("free-space list") != std::string_view::npos;
      const bool has_bytes_past_its_end =
          h5slab_file_recover(path.c_str(), nullptr) == H5SLAB_ERROR_CORRUPT;
      const auto add_with_libhdf5 = [&] {
        std::signal(SIGSEGV, SIG_DFL);
        peer::create_group(peer::open_file(path, H5F_ACC_RDWR), "trial");
        return true;
      };
      save_file(path, bytes);
      CHECK((has_outdated_list || has_bytes_past_its_end || !succeeds_in_child(add_with_libhdf5)));
      ++refused;
      continue;
    }
    save_file(path, bytes);
    // A copy of its strings would differ, since bytes after their terminators are stored as zeros.
    const char* const not_to_grow = original.ends_with("/test_table_cray.h5") ? "/table11" : "";
    CHECK_NOTHROW(grown += append_and_compare(path, not_to_grow));
    ++files;
  }
  std::cout << fmt::format(
      "Appended to {} files, and to {} of their datasets. {} more are damaged, or beyond "
      "libhdf5.\n",
      files, grown, refused);
  CHECK(files > 0);
}

TEST_CASE("a group whose free space libhdf5 would misread refuses new links, and keeps its own") {
  const std::string name = GENERATE("/h5diff_types.h5", "/tfcontents1.h5");
  const std::set<std::string> paths = corpus_files();
  if (paths.empty()) return skip(kNoCorpus);
  const peer::TemporaryFolder folder;
  const std::string path = folder / "copy.h5";
  const auto original =
      std::ranges::find_if(paths, [&](const auto& it) { return it.ends_with(name); });
  REQUIRE(original != paths.end());
  save_file(path, load_file(*original));

  h5slab::File file(path, H5SLAB_MODE_UPDATE);
  const h5slab::Object root = file.object();
  root.create_group("g1/new");
  require_error(H5SLAB_ERROR_CORRUPT, {"free-space list"}, [&] { root.create_group("new"); });
  require_error(H5SLAB_ERROR_CORRUPT, {"free-space list"}, [&] { root.delete_link("g2"); });
  require_error(H5SLAB_ERROR_CORRUPT, {"free-space list"}, [&] { root.move_link("g2", "g1/g2"); });
  file.close();
  const Id written = peer::open_file(path);
  CHECK(H5Lexists(written, "g1/new", H5P_DEFAULT) > 0);
  CHECK(H5Lexists(written, "g2", H5P_DEFAULT) > 0);
}

TEST_CASE("by default the system's HDF5 tools read what we write, whichever libhdf5 we use") {
  if (access("/usr/bin/h5dump", X_OK) != 0) return skip("there is no /usr/bin/h5dump");
  const peer::TemporaryFolder folder;
  const std::string path = folder / "file.h5";
  h5slab::File file(path, H5SLAB_MODE_CREATE);
  FileModel model(1);
  for (int i = 0; i < 100; ++i) model.change(file);
  const std::complex<float> number(1.5F, -2.25F);
  file.object()
      .create_dataset("z", h5slab::Type::of<std::complex<float>>(), {1},
                      {.filters = {{H5SLAB_FILTER_DEFLATE}}})
      .write(std::vector{number});
  file.close();
  CHECK(succeeds_in_child([&] {
    return std::freopen((folder / "dump.txt").c_str(), "w", stdout) != nullptr &&
           execl("/usr/bin/h5dump", "h5dump", path.c_str(), nullptr) == 0;
  }));
  const ByteVector dump = load_file(folder / "dump.txt");
  CHECK(std::string(dump.begin(), dump.end()).find("-2.25") != std::string::npos);
}

}  // namespace test
