#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>
#include <map>
#include <set>

#include "support/device_reads.hpp"
#include "support/file_comparison.hpp"

namespace test {
namespace {

// Compares with the host's reads, which another test compares with libhdf5's.
class DeviceComparison {
 public:
  void visit(const h5slab::Object& object) {
    const h5slab_object_info info = object.info();
    if (!seen_.insert({info.file_id[1], info.address}).second) return;
    INFO(info.path);
    std::optional<h5slab::Dataset> dataset;
    if (info.kind == H5SLAB_OBJECT_DATASET && succeeds([&] { dataset.emplace(object); })) {
      compare(*dataset);
    }
    if (info.kind != H5SLAB_OBJECT_GROUP) return;
    for (const h5slab::Entry& link : object.links()) {
      if (link.link_kind != H5SLAB_LINK_HARD) continue;
      std::optional<h5slab::Object> child;
      if (succeeds([&] { child = object.open(link.name); })) visit(*child);
    }
  }

  template <class Action>
  static bool succeeds(const Action& action) try {
    action();
    return true;
  } catch (const h5slab::Error&) {
    return false;
  }

  int datasets = 0;
  std::map<int, std::uint64_t> decoded_by_filter;

 private:
  void compare(const h5slab::Dataset& x) {
    if (x.info().filter_count == 0 || x.space().selected_count() > 1 << 26) return;
    const h5slab::Type type = x.type();
    std::optional<h5slab::Values> values;
    if (!succeeds([&] { values = x.read_values({.memory_type = &type}); })) return;
    ++datasets;
    require_same_values(x.read_values_device(0, {.memory_type = &type}), *values);
    if (type.info().has_variable_part != 0 || values->size() == 0) return;

    h5slab::Space space = x.space();
    compare_selection(x, type, space);
    std::vector<h5slab_axis> axes;
    for (const std::uint64_t extent : space.shape()) {
      axes.push_back({extent - 1, -3, (extent + 2) / 3, nullptr});
    }
    compare_selection(x, type.to_native(), space.select_axes(axes));
  }

  void compare_selection(const h5slab::Dataset& x, const h5slab::Type& type,
                         const h5slab::Space& space) {
    const h5slab::Read how{.memory_type = &type, .file_space = &space};
    const ByteVector blank(space.selected_count() * type.nbytes(), 0xa5);
    ByteVector expected = blank;
    x.read(expected.data(), expected.size(), how);
    auto gathering = decoding_on(H5SLAB_DECODE_HOST);
    gathering.gather = H5SLAB_GATHER_DEVICE;
    for (h5slab_read_options options :
         {decoding_on(H5SLAB_DECODE_AUTO), decoding_on(H5SLAB_DECODE_DEVICE), gathering}) {
      if (!succeeds([&] { (void)x.explain({&type, nullptr, &space, &options}, H5SLAB_DEVICE); })) {
        continue;
      }
      ByteVector found = blank;
      const h5slab_read_report report =
          read_by_way_of_device(without_host_cache(x), how, options, found);
      require_same(found, expected);
      for (std::size_t i = 0; i < x.info().filter_count && report.chunks_decoded_on_device > 0;
           ++i) {
        decoded_by_filter[x.filter(i).id] += report.chunks_decoded_on_device;
      }
    }
  }

  static h5slab::Dataset without_host_cache(const h5slab::Dataset& x) {
    return with_device_cache(x, 0);
  }

  std::set<std::pair<std::uint64_t, std::uint64_t>> seen_;
};

}  // namespace

TEST_CASE("the corpus's filtered datasets read the same into device memory", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const std::set<std::string> paths = corpus_files();
  if (paths.empty()) return skip(kNoCorpus);
  DeviceComparison comparison;
  for (const std::string& path : paths) {
    INFO(path);
    std::optional<h5slab::Object> root;
    if (DeviceComparison::succeeds([&] { root = h5slab::File(path).object(); })) {
      CHECK_NOTHROW(comparison.visit(*root));
    }
  }
  std::cout << fmt::format("{} filtered datasets. Chunks decoded on the device, by filter: {}\n",
                           comparison.datasets, comparison.decoded_by_filter);
  CHECK(comparison.decoded_by_filter[H5Z_FILTER_DEFLATE] > 0);
}

}  // namespace test
