// H5Dcreate lets each filter complete its parameters, and many garble those that are complete
// already. There is no way to turn that off. So it is shown a placeholder alone, which uses its
// turn to put the real filters in its place.

#include "libhdf5/module/copied_filters.hpp"

#include <algorithm>

#include "codec/known_filters.hpp"
#include "libhdf5/module/calls.hpp"
#include "libhdf5/module/filter_provider.hpp"
#include "libhdf5/module/plugins.hpp"

namespace slab {
namespace {

constexpr H5Z_filter_t kPlaceholderId = 65322;  // It is from the range for private use.
constexpr const char* kFiltersProperty = "h5slab filters";

herr_t append_filters(hid_t creation, std::span<const Filter> filters) {
  for (const Filter& filter : filters) {
    if (H5Pset_filter(creation, filter.id,
                      filter.is_optional ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY,
                      filter.parameters.size(), filter.parameters.data()) < 0) {
      return -1;
    }
  }
  return 0;
}

herr_t replace_placeholder(hid_t creation, hid_t /*type*/, hid_t /*space*/) {
  std::span<const Filter> filters;
  if (H5Pget(creation, kFiltersProperty, &filters) < 0 ||
      H5Premove_filter(creation, H5Z_FILTER_ALL) < 0) {
    return -1;
  }
  return append_filters(creation, filters);
}

void set_placeholder(hid_t creation, std::span<const Filter> filters) {
  static constexpr H5Z_class2_t kPlaceholder{
      H5Z_CLASS_T_VERS,    kPlaceholderId,  1, 1, "h5slab placeholder", nullptr,
      replace_placeholder, refuse_to_filter};
  checked(H5Zregister(&kPlaceholder));
  checked(H5Pinsert2(creation, kFiltersProperty, sizeof(decltype(filters)), &filters, nullptr,
                     nullptr, nullptr, nullptr, nullptr, nullptr));
  checked(H5Pset_filter(creation, kPlaceholderId, H5Z_FLAG_OPTIONAL, 0, nullptr));
}

// Some versions give filters no turn in a dataset of strings or lists. This tries it in memory.
bool completes_filters_of_lists() {
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(access, 4096, false));
  const Id file(H5Fcreate("/dev/null/h5slab trial", H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const hsize_t one = 1;
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(creation, 1, &one));
  set_placeholder(creation, {});
  const Id dataset(H5Dcreate_anon(file, Id(H5Tvlen_create(H5T_NATIVE_INT)),
                                  Id(H5Screate_simple(1, &one, nullptr)), creation, H5P_DEFAULT));
  return checked(H5Pget_nfilters(Id(H5Dget_create_plist(dataset)))) == 0;
}

bool needs_placeholder(const Datatype& type, std::span<const Filter> filters) {
  if (type.type_class == TypeClass::variable_string ||
      type.type_class == TypeClass::variable_list) {
    static const bool completes = completes_filters_of_lists();
    return completes;
  }
  // N-bit describes the type, in which descriptors have a size that depends on the file.
  return !type.has_variable_part() || std::ranges::count(filters, kNbitId, &Filter::id) == 0;
}

}  // namespace

void set_copied_filters(hid_t creation, const DatasetSpec& spec) {
  for (const Filter& filter : spec.filters) {
    if (filter.id >= kFirstPluginId && !provide_filter(filter)) {
      register_stand_in(filter.id, filter.name);
    }
  }
  if (!spec.filters.empty() && needs_placeholder(*spec.stored.type, spec.filters)) {
    return set_placeholder(creation, spec.filters);
  }
  checked(append_filters(creation, spec.filters), Cause::bad_argument);
}

}  // namespace slab
