#include "peer/hdf5.hpp"

#include <numeric>

namespace peer {
namespace {

Id properties(hid_t kind, const Tweak& tweak) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Id list(H5Pcreate(kind));
  if (tweak) tweak(list);
  return list;
}

Id access_properties(const Tweak& tweak = {}) {
  Id list = properties(H5P_FILE_ACCESS, tweak);
#ifdef H5F_RFIC_ALL  // Or it takes numbers with many unused bits for damage.
  ok(H5Pset_relax_file_integrity_checks(list, H5F_RFIC_ALL));
#endif
  return list;
}

}  // namespace

void throw_last_error() {
  std::string message = "libhdf5";
  H5Ewalk2(
      H5E_DEFAULT, H5E_WALK_DOWNWARD,
      [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
        static_cast<std::string*>(text)->append(": ").append(error->desc != nullptr ? error->desc
                                                                                    : "");
        return herr_t{0};
      },
      &message);
  throw std::runtime_error(message);
}

Id create_file(const std::string& path, Format format, const Tweak& tweak) {
  const Id access = access_properties([&](hid_t list) {
    const H5F_libver_t oldest = format == Format::v18 ? H5F_LIBVER_V18 : H5F_LIBVER_EARLIEST;
    ok(H5Pset_libver_bounds(list, format == Format::latest ? H5F_LIBVER_LATEST : oldest,
                            H5F_LIBVER_LATEST));
  });
  return Id(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, properties(H5P_FILE_CREATE, tweak), access));
}

Id open_file(const std::string& path, unsigned flags) {
  return Id(H5Fopen(path.c_str(), flags, access_properties()));
}

Id open_dataset(const std::string& path, const std::string& name) {
  return Id(H5Dopen2(open_file(path), name.c_str(), H5P_DEFAULT));
}

Id make_space(const Extents& shape, const Extents& max_shape) {
  if (shape.empty()) return Id(H5Screate(H5S_SCALAR));
  return Id(H5Screate_simple(static_cast<int>(shape.size()), Sizes(shape), Sizes(max_shape)));
}

Id create_dataset(hid_t parent, const std::string& name, const DatasetSpec& spec) {
  const Id creation = properties(H5P_DATASET_CREATE, [&](hid_t list) {
    if (!spec.chunks.empty()) {
      ok(H5Pset_chunk(list, static_cast<int>(spec.chunks.size()), Sizes(spec.chunks)));
    }
    if (spec.tweak) spec.tweak(list);
  });
  const Id links = properties(H5P_LINK_CREATE,
                              [](hid_t list) { ok(H5Pset_create_intermediate_group(list, 1)); });
  return Id(H5Dcreate2(parent, name.c_str(), spec.type, make_space(spec.shape, spec.max_shape),
                       links, creation, H5P_DEFAULT));
}

Id create_group(hid_t parent, const std::string& name, const Tweak& tweak) {
  return Id(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, properties(H5P_GROUP_CREATE, tweak),
                       H5P_DEFAULT));
}

void add_attribute(hid_t object, const std::string& name, hid_t type, const Extents& shape,
                   const void* data) {
  const Id attribute(
      H5Acreate2(object, name.c_str(), type, make_space(shape), H5P_DEFAULT, H5P_DEFAULT));
  ok(H5Awrite(attribute, type, data));
}

void select(hid_t space, const Extents& start, const Extents& stride, const Extents& count,
            const Extents& block, H5S_seloper_t op) {
  ok(H5Sselect_hyperslab(space, op, Sizes(start), Sizes(stride), Sizes(count), Sizes(block)));
}

void write_all(hid_t dataset, const void* data, hid_t type) {
  const Id own(H5Dget_type(dataset));
  ok(H5Dwrite(dataset, type < 0 ? own : type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
}

void write_box(hid_t dataset, const Extents& start, const Extents& count, const void* data,
               hid_t type) {
  const Id own(H5Dget_type(dataset));
  const Id space(H5Dget_space(dataset));
  select(space, start, {}, count);
  ok(H5Dwrite(dataset, type < 0 ? own : type, make_space(count), space, H5P_DEFAULT, data));
}

std::vector<std::int64_t> selected_offsets(hid_t space) {
  std::vector<std::int64_t> all(ok(H5Sget_simple_extent_npoints(space)));
  std::iota(all.begin(), all.end(), 0);
  if (H5Sget_select_npoints(space) < 0) {  // It is unlimited, and ends with the extent.
    const std::vector<hsize_t> origin(ok(H5Sget_simple_extent_ndims(space)));
    std::vector<hsize_t> shape(origin.size());
    ok(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
    ok(H5Sselect_hyperslab(space, H5S_SELECT_AND, origin.data(), nullptr, shape.data(), nullptr));
  }
  std::vector<std::int64_t> selected(ok(H5Sget_select_npoints(space)));
  if (selected.empty()) return selected;
  ok(H5Dgather(space, all.data(), H5T_NATIVE_INT64, selected.size() * sizeof all[0],
               selected.data(), nullptr, nullptr));
  return selected;
}

std::uint64_t address_of(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
  H5O_info2_t info;
  haddr_t address = 0;
  ok(H5Oget_info3(object, &info, H5O_INFO_BASIC));
  ok(H5VLnative_token_to_addr(object, info.token, &address));
  return address;
#else
  H5O_info_t info;
  ok(H5Oget_info2(object, &info, H5O_INFO_BASIC));
  return info.addr;
#endif
}

Extents shape_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  std::vector<hsize_t> shape(ok(H5Sget_simple_extent_ndims(space)));
  ok(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  return {shape.begin(), shape.end()};
}

std::uint64_t product(const Extents& extents) {
  return std::accumulate(extents.begin(), extents.end(), std::uint64_t{1}, std::multiplies<>());
}

std::string version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(release);
}

}  // namespace peer
