// The mappings of virtual datasets. Each is a tuple of the file's name, the dataset's name, the
// selection in the source and that in the virtual dataset. A selection is a tuple too.

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

h5slab::MappedSelection to_mapped_selection(nb::handle selection) {
  return {nb::cast<h5slab_selection_kind>(selection[0]), nb::cast<int>(selection[1]),
          nb::cast<h5slab::Extents>(selection[2])};
}

nb::tuple selection_as_tuple(const h5slab_selection& selection) {
  return nb::make_tuple(selection.kind, selection.rank,
                        to_tuple(selection.numbers, selection.number_count));
}

Object create_virtual_dataset(const Object& group, const nb::bytes& path, const h5slab::Type& type,
                              const h5slab::Space& space, const nb::list& given,
                              const h5slab::Storage& storage) {
  std::vector<h5slab::Mapping> mappings;
  mappings.reserve(given.size());
  for (const nb::handle it : given) {
    mappings.push_back({c_string(nb::cast<nb::bytes>(it[0])), c_string(nb::cast<nb::bytes>(it[1])),
                        to_mapped_selection(it[2]), to_mapped_selection(it[3])});
  }
  const char* const name = c_string(path);
  return group.open([&](const h5slab::Object& it) {
    return it.create_virtual_dataset(name, type, space, mappings, storage).object();
  });
}

nb::list mappings_of(const Dataset& dataset) {
  // The mappings point into it.
  const auto handle = dataset.open(std::mem_fn(&h5slab::Dataset::held)).hold();
  nb::list mappings;
  for (const h5slab_mapping_info& it : without_gil([&] { return handle->mappings(); })) {
    mappings.append(nb::make_tuple(to_bytes(it.file), to_bytes(it.dataset),
                                   selection_as_tuple(it.in_source),
                                   selection_as_tuple(it.in_virtual)));
  }
  return mappings;
}

}  // namespace

void bind_mappings(nb::module_& module) {
  module.def("create_virtual_dataset", create_virtual_dataset);
  module.def("mappings_of", mappings_of);
}

}  // namespace bindings
