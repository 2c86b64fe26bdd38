#include "support/file_comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "capi/common/handles.hpp"
#include "support/spelling.hpp"

namespace test {
namespace {

using Names = std::vector<std::string>;

Names names_of(const std::vector<h5slab::Entry>& entries) {
  Names names;
  for (const h5slab::Entry& entry : entries) names.push_back(entry.name);
  return names;
}

// For H5Literate and H5Aiterate2.
template <class Info>
herr_t collect_name(hid_t /*owner*/, const char* name, const Info* /*info*/, void* names) {
  static_cast<Names*>(names)->emplace_back(name);
  return 0;
}

bool has_part(const slab::Datatype& type, const std::function<bool(const slab::Datatype&)>& is_it) {
  return is_it(type) || (type.base != nullptr && has_part(*type.base, is_it)) ||
         std::ranges::any_of(type.fields,
                             [&](const auto& field) { return has_part(*field.type, is_it); });
}

// Old versions of libhdf5 widen 16-bit floats, and newer ones only some.
bool is_short_float(const slab::Datatype& type) {
  return type.number.is_float() && type.size < 4;
}

bool is_too_new(const slab::Datatype& type) {
  return H5_VERS_MAJOR * 100 + H5_VERS_MINOR < 112 &&
         type.reference == slab::ReferenceKind::general;
}

bool has_impossible_size(hid_t dataset) {
  const hssize_t count = H5Sget_simple_extent_npoints(Id(H5Dget_space(dataset)));
  return !slab::try_multiply<hssize_t>(count, H5Tget_size(Id(H5Dget_type(dataset))));
}

void check_same_spelling(const std::string& ours, const std::string& theirs) {
  if (ours == theirs) return;
  const std::size_t at = std::ranges::mismatch(ours, theirs).in1 - ours.begin();
  const std::size_t from = at - std::min<std::size_t>(at, 20);
  INFO("from byte " << from << " of " << theirs.size());
  CHECK(slab::quote(ours.substr(from, 60)) == slab::quote(theirs.substr(from, 60)));
}

class FileComparison {
 public:
  explicit FileComparison(Tally& tally) : tally_(tally) {}

  void compare_object(hid_t theirs, const h5slab::Object& ours) {
    const h5slab_object_info info = ours.info();
    CHECK(info.address == peer::address_of(theirs));
    if (!seen_.insert({info.file_id[1], info.address}).second) return;
    compare_attributes(theirs, ours);
    if (H5Iget_type(theirs) == H5I_GROUP) return compare_group(theirs, ours);
    if (H5Iget_type(theirs) == H5I_DATASET) {
      if (!has_impossible_size(theirs)) return compare_dataset(theirs, h5slab::Dataset(ours));
      ++tally_.beyond_libhdf5;
      return;
    }
    CHECK(ours.type().info().committed_address == info.address);
    CHECK(ours.type().info().member_count ==
          static_cast<std::size_t>(std::max(0, H5Tget_nmembers(theirs))));
  }

 private:
  template <class Action>
  static void noting_errors(const std::string& name, const Action& action) {
    INFO(slab::quote(name));
    CHECK_NOTHROW(action());
  }

  void compare_group(hid_t theirs, const h5slab::Object& ours) {
    Names names;
    if (H5Literate(theirs, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect_name, &names) >= 0) {
      CHECK(names_of(ours.links(H5SLAB_BY_CREATION)) == names);
    }
    names.clear();
    ok(H5Literate(theirs, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names));
    const std::vector<h5slab::Entry> links = ours.links();
    CHECK(names_of(links) == names);
    for (const h5slab::Entry& link : links) {
      noting_errors(link.name, [&] {
        compare_link(theirs, link);
        const hid_t target = H5Oopen(theirs, link.name.c_str(), H5P_DEFAULT);
        if (target >= 0) return compare_object(Id(target), ours.open(link.name));
        if (link.link_kind == H5SLAB_LINK_HARD) ++tally_.beyond_libhdf5;
      });
    }
  }

  void compare_link(hid_t group, const h5slab::Entry& link) {
    ++tally_.links;
    H5L_info_t info;
    ok(H5Lget_info(group, link.name.c_str(), &info, H5P_DEFAULT));
    CHECK(link.creation_order == (info.corder_valid ? info.corder : -1));
    if (info.type != H5L_TYPE_SOFT && info.type != H5L_TYPE_EXTERNAL) {
      CHECK(link.link_kind ==
            (info.type == H5L_TYPE_HARD ? H5SLAB_LINK_HARD : H5SLAB_LINK_USER_DEFINED));
      return;
    }
    std::string value(info.u.val_size, 0);
    ok(H5Lget_val(group, link.name.c_str(), value.data(), value.size(), H5P_DEFAULT));
    const std::string file_part =
        link.link_kind == H5SLAB_LINK_EXTERNAL ? '\0' + link.target_file + '\0' : "";
    CHECK(file_part + link.target_path + '\0' == value);
  }

  void compare_attributes(hid_t theirs, const h5slab::Object& ours) {
    Names names;
    if (H5Aiterate2(theirs, H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names) < 0) {
      ++tally_.beyond_libhdf5;
      return;
    }
    CHECK(names_of(ours.attributes()) == names);
    if (!names.empty() && ours.attributes()[0].creation_order >= 0) {
      Names by_creation;
      ok(H5Aiterate2(theirs, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, collect_name, &by_creation));
      CHECK(names_of(ours.attributes(H5SLAB_BY_CREATION)) == by_creation);
    }
    for (const std::string& name : names) {
      noting_errors("attribute " + name, [&] {
        const Id their_attribute(H5Aopen(theirs, name.c_str(), H5P_DEFAULT));
        const h5slab::Attribute attribute = ours.attribute(name);
        const Id space(H5Aget_space(their_attribute));
        compare_space(space, attribute.space());
        tally_.attributes += compare_values(
            theirs, ours, Id(H5Aget_type(their_attribute)), attribute.type(),
            attribute.space().selected_count(),
            [&](hid_t type, void* out) { return H5Aread(their_attribute, type, out); },
            [&](const h5slab::Type* type) { return attribute.read_values(type); });
      });
    }
  }

  static void compare_space(hid_t theirs, const h5slab::Space& ours) {
    std::array<hsize_t, H5S_MAX_RANK> shape{};
    std::array<hsize_t, H5S_MAX_RANK> max_shape{};
    const h5slab_space_info info = ours.info();
    CHECK(info.rank == H5Sget_simple_extent_dims(theirs, shape.data(), max_shape.data()));
    CHECK(std::ranges::equal(info.shape, shape));
    // With 4-byte lengths, libhdf5 does not know its own mark for "unlimited" again.
    std::ranges::replace(max_shape, 0xffffffff, H5S_UNLIMITED);
    CHECK(std::ranges::equal(info.max_shape, max_shape));
    CHECK(info.is_null == (H5Sget_simple_extent_type(theirs) == H5S_NULL));
  }

  // Returns whether libhdf5 could read them.
  bool compare_values(hid_t their_origin, const h5slab::Object& origin, hid_t their_type,
                      const h5slab::Type& type, std::uint64_t count,
                      const std::function<herr_t(hid_t, void*)>& read_theirs,
                      const std::function<h5slab::Values(const h5slab::Type*)>& read_ours) {
    const auto spell = [&](hid_t memory_type) {
      return spell_theirs(their_origin, memory_type, count,
                          [&](void* out) { return read_theirs(memory_type, out); });
    };
    const std::optional<std::string> as_stored = spell(their_type);
    if (!as_stored || has_part(*type.get()->type, is_too_new)) {
      ++tally_.beyond_libhdf5;
      return false;
    }
    check_same_spelling(spell_ours(origin, read_ours(&type)), *as_stored);
    const hid_t native = H5Tget_native_type(their_type, H5T_DIR_ASCEND);
    if (native < 0) return true;
    const std::optional<std::string> as_native = spell(Id(native));
    if (as_native && !has_part(*type.get()->type, is_short_float)) {
      check_same_spelling(spell_ours(origin, read_ours(nullptr)), *as_native);
    }
    return true;
  }

  void compare_dataset(hid_t theirs, const h5slab::Dataset& ours) {
    Id space(H5Dget_space(theirs));
    compare_space(space, ours.space());
    compare_chunks(theirs, ours);
    h5slab::Space selection = ours.space();
    const auto compare_selected = [&] {
      const std::uint64_t count = selection.selected_count();
      return compare_values(
          theirs, ours.object(), Id(H5Dget_type(theirs)), ours.type(), count,
          [&](hid_t type, void* out) {
            return H5Dread(theirs, type, peer::make_space({count}), space, H5P_DEFAULT, out);
          },
          [&](const h5slab::Type* type) {
            return ours.read_values({.memory_type = type, .file_space = &selection});
          });
    };
    const Extents shape = selection.shape();
    const auto select = [&](const std::function<std::uint64_t(std::size_t)>& stride_of,
                            std::uint64_t most) {
      Extents start;
      Extents stride;
      Extents count;
      for (const std::uint64_t extent : shape) {
        stride.push_back(stride_of(stride.size()));
        start.push_back(extent > 1 ? 1 : 0);
        count.push_back(
            std::min(most, (extent - start.back() + stride.back() - 1) / stride.back()));
      }
      selection.select_hyperslab(start, stride, count);
      peer::select(space, start, stride, count);
    };
    const bool is_vast = selection.selected_count() > 1 << 26;  // And all but unwritten.
    if (is_vast) select([](std::size_t) { return 1; }, 1000);
    if (!compare_selected()) return;
    ++tally_.datasets;
    note_fallback(ours);
    if (shape.empty() || selection.selected_count() == 0) return;
    select([](std::size_t axis) { return 3 - axis % 2; }, is_vast ? 1000 : H5S_UNLIMITED);
    compare_selected();
  }

  void compare_chunks(hid_t theirs, const h5slab::Dataset& ours) {
    if (ours.info().layout != H5SLAB_LAYOUT_CHUNKED) return;
    std::uint64_t count = 0;
    std::uint64_t nbytes = 0;
    ours.visit_chunks([&](const h5slab_chunk_info& chunk) {
      nbytes += chunk.nbytes;
      if (++count > 200) return;
      const Extents start(chunk.start, chunk.start + ours.space().rank());
      CHECK(ours.find_chunk(start).offset == chunk.offset);
      hsize_t their_nbytes = 0;
      if (H5Dget_chunk_storage_size(theirs, peer::Sizes(start), &their_nbytes) >= 0) {
        CHECK(chunk.nbytes == their_nbytes);
      }
    });
    const hsize_t stored_nbytes = H5Dget_storage_size(theirs);  // It counts chunks outside too.
    if (stored_nbytes > 0) CHECK((nbytes > 0 && nbytes <= stored_nbytes));
    tally_.chunks += static_cast<int>(count);
  }

  void note_fallback(const h5slab::Dataset& dataset) {
    if (dataset.explain().uses_libhdf5 == 0) return;
    std::string reason;
    for (std::size_t i = 0; i < dataset.info().filter_count && reason.empty(); ++i) {
      if (dataset.filter(i).is_native == 0) reason = fmt::format("filter {}", dataset.filter(i).id);
    }
    ++tally_.fallbacks[reason];
  }

  Tally& tally_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen_;
};

}  // namespace

std::set<std::string> corpus_files() {
  const char* setting = std::getenv("H5SLAB_CORPUS");
  std::set<std::string> paths;
  std::error_code missing;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           std::filesystem::absolute(setting != nullptr ? setting : DEFAULT_CORPUS), missing)) {
    const bool is_credit =
        entry.path().parent_path().filename() == "LICENSES" || entry.path().extension() == ".tsv";
    if (entry.is_regular_file() && !is_credit) paths.insert(entry.path());
  }
  return paths;
}

void compare_file(const std::string& path, Tally& tally) {
  INFO(path);
  const ScopedFolder beside_the_file(std::filesystem::path(path).parent_path());  // For raw data.
  Id file;
  try {
    file = peer::open_file(path);
  } catch (const std::runtime_error&) {
    ++tally.beyond_libhdf5;
    return;
  }
  ++tally.files;
  CHECK_NOTHROW(FileComparison(tally).compare_object(Id(H5Oopen(file, "/", H5P_DEFAULT)),
                                                     h5slab::File(path).object()));
}

Tally require_same_file(const std::string& path) {
  Tally tally;
  compare_file(path, tally);
  REQUIRE(tally.beyond_libhdf5 == 0);
  return tally;
}

}  // namespace test
