#include "libhdf5/module/cloner.hpp"

#include "libhdf5/module/inspection.hpp"

namespace slab {
namespace {

constexpr std::size_t kLeastCacheNbytes = 1024;

// The superblock never leaves.
bool is_cache_empty(hid_t file) {
  int entry_count = 0;
  checked(H5Fget_mdc_size(file, nullptr, nullptr, nullptr, &entry_count));
  return entry_count <= 1;
}

// Its header fills the least cache, and so pushes out all that can go. It leaves no trace.
void pass_large_header_through(hid_t file) {
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_layout(creation, H5D_COMPACT));
  const hsize_t length = kLeastCacheNbytes;
  const Id passing(H5Dcreate_anon(file, H5T_STD_U8LE, Id(H5Screate_simple(1, &length, nullptr)),
                                  creation, H5P_DEFAULT));
}

}  // namespace

// libhdf5 has no call for this. Closing the file would do, but would also lose its free space.
void empty_metadata_cache(hid_t file) {
  constexpr int kMostRounds = 8;  // A node cannot go before the nodes below it have.
  H5AC_cache_config_t usual{};
  usual.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  checked(H5Fget_mdc_config(file, &usual));
  checked(H5Fget_mdc_size(file, &usual.initial_size, nullptr, nullptr, nullptr));
  usual.set_initial_size = true;
  H5AC_cache_config_t least = usual;
  least.initial_size = least.min_size = least.max_size = kLeastCacheNbytes;
  checked(H5Fset_mdc_config(file, &least));
  for (int round = 0; round < kMostRounds && !is_cache_empty(file); ++round) {
    pass_large_header_through(file);
  }
  checked(H5Fset_mdc_config(file, &usual));
  if (!is_cache_empty(file)) fail(Cause::unsupported, "libhdf5 keeps metadata in its cache");
}

haddr_t clone_into(hid_t source, hid_t group, const std::string& name, hid_t link_creation) {
  checked(H5Ocopy(source, ".", group, name.c_str(), H5P_DEFAULT, link_creation),
          Cause::unsupported);
  const Member made = member_of(group, name);
  // A header of version 2 cannot record that it has no link. So it has one too many if libhdf5
  // dropped it from its cache while it made the link.
  if (made.link_count == 2) checked(H5Odecr_refcount(Id(open_by_address(group, made.address))));
  return made.address;
}

}  // namespace slab
