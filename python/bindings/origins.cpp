// The files that values come from.

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

nb::tuple stamp_as_tuple(const h5slab_stamp& stamp) {
  return nb::make_tuple(stamp.file_id[0], stamp.file_id[1], stamp.nbytes, stamp.modified_at,
                        stamp.changed_at, stamp.write_count, stamp.commit,
                        nb::make_tuple(stamp.mode, stamp.link_count, stamp.owner, stamp.group));
}

nb::tuple stamp_of(const Object& object) {
  return stamp_as_tuple(object.call(std::mem_fn(&h5slab::Object::stamp)));
}

std::vector<h5slab_origin_info> sources_of(const Dataset& dataset) {
  std::vector<h5slab_origin_info> sources;
  dataset.call([&](const h5slab::Dataset& it) {
    it.visit_sources([&](const h5slab_origin_info& source) { sources.push_back(source); });
  });
  return sources;
}

// The result has an owner of its own, so each stays open when the other is closed.
File file_of(const Object& object) {
  return {std::make_shared<HandleOwner>(), object.call(std::mem_fn(&h5slab::Object::file))};
}

}  // namespace

void bind_origins(nb::module_& module) {
  using Origin = h5slab_origin_info;
  nb::class_<Origin>(module, "Origin")
      .def_ro("address", &Origin::address)
      .def_ro("head_checksum", &Origin::head_checksum)
      .def_prop_ro("path", [](const Origin& it) { return to_bytes(it.path); })
      .def_prop_ro("at_open", [](const Origin& it) { return stamp_as_tuple(it.at_open); })
      .def_prop_ro("now", [](const Origin& it) { return stamp_as_tuple(it.now); })
      .def_prop_ro("has_moved", [](const Origin& it) { return it.has_moved != 0; })
      .def_prop_ro("is_live", [](const Origin& it) { return it.is_live != 0; })
      .def_prop_ro("is_settled", [](const Origin& it) { return it.is_settled != 0; });
  module.def("origin_of", [](const Object& object) {
    return object.call(std::mem_fn(&h5slab::Object::origin));
  });
  module.def("stamp_of", stamp_of);
  module.def("sources_of", sources_of);
  module.def("file_of", file_of);
}

}  // namespace bindings
