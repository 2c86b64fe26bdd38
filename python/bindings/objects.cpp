// Groups, links, attributes and references.

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

using h5slab::Space;
using h5slab::Type;

// Makes a method of `function`, whose parameters after the object are all names.
template <auto Function, class... Names>
auto with_names(const Object& object, const Names&... names) {
  return [&](auto... texts) {
    return object.call([&](const h5slab::Object& it) { return (it.*Function)(texts...); });
  }(c_string(names)...);
}

// An h5slab_object_info that owns its strings.
struct ObjectInfo {
  h5slab_object_kind kind;
  nb::tuple identity;
  nb::bytes path;
  nb::bytes file_path;
  bool tracks_order;
  bool tracks_times;
};

ObjectInfo info_of(const Object& object) {
  const auto handle = object.hold();
  const h5slab_object_info info = without_gil([&] { return handle->info(); });
  return {info.kind,
          nb::make_tuple(info.file_id[0], info.file_id[1], info.address),
          to_bytes(info.path),
          to_bytes(info.file_path),
          info.tracks_link_order != 0 || info.tracks_attribute_order != 0,
          info.modification_time != 0};
}

// Returns a str, or bytes if the name is not UTF-8.
nb::object decoded(std::string_view name) {
  const PyObject* const text =
      PyUnicode_DecodeUTF8(name.data(), static_cast<Py_ssize_t>(name.size()), "strict");
  if (text != nullptr) return nb::steal(text);
  if (PyErr_ExceptionMatches(PyExc_UnicodeDecodeError) == 0) throw nb::python_error();
  PyErr_Clear();
  return to_bytes(name);
}

// Copies nothing but the names, since a group can have millions.
template <auto List>
nb::list names_of(const Object& object) {
  const std::unique_ptr<h5slab_list, decltype(&h5slab_list_close)> list(
      object.call([](const h5slab::Object& it) {
        h5slab_list* made = nullptr;
        h5slab::check(List(it.get(), H5SLAB_BY_CREATION, &made));
        return made;
      }),
      h5slab_list_close);
  nb::list names;
  auto entry = h5slab::defaults<h5slab_entry>();
  for (std::size_t i = 0; i < h5slab_list_count(list.get()); ++i) {
    h5slab::check(h5slab_list_get(list.get(), i, &entry));
    names.append(decoded(entry.name));
  }
  return names;
}

std::optional<nb::bytes> find_path(const Object& object) {
  const auto path = object.call(std::mem_fn(&h5slab::Object::find_path));
  return path ? std::optional(to_bytes(*path)) : std::nullopt;
}

nb::tuple follow(const Object& origin, const Type& type, const nb::bytes& element) {
  if (element.size() != type.nbytes()) throw nb::value_error("expected one reference");
  const void* const bytes = element.data();
  h5slab::Referent found = origin.call([&](auto& it) { return it.follow(type, bytes); });
  return nb::make_tuple(origin.sibling(std::move(found.object)), std::move(found.region));
}

nb::bytes region_reference(const Object& target, const Type& type, h5slab_selection_kind kind,
                           int rank, nb::handle numbers) {
  const Memory memory(numbers);
  const auto all = memory.as<const std::uint64_t>();
  const h5slab_selection region{kind, rank, all.size(), all.data()};
  const auto element = target.call([&](auto& it) { return it.reference(type, &region); });
  return nb::bytes(element.data(), element.size());
}

void write_attribute(const Object& object, const nb::bytes& name, const Type& type,
                     const Space& space, const Type& memory_type, nb::handle data) {
  const char* const text = c_string(name);
  if (const h5slab::Values* values = nullptr; nb::try_cast(data, values) && values != nullptr) {
    return object.call([&](auto& it) { it.write_attribute(text, *values, &space, &type); });
  }
  const Memory memory(data);
  object.call([&](auto& it) {
    it.write_attribute(text, memory_type, memory.data(), memory.nbytes(), &space, &type);
  });
}

void bind_descriptions(nb::module_& module) {
  nb::enum_<h5slab_object_kind>(module, "ObjectKind")
      .value("GROUP", H5SLAB_OBJECT_GROUP)
      .value("DATASET", H5SLAB_OBJECT_DATASET)
      .value("TYPE", H5SLAB_OBJECT_TYPE);
  nb::enum_<h5slab_link_kind>(module, "LinkKind")
      .value("HARD", H5SLAB_LINK_HARD)
      .value("SOFT", H5SLAB_LINK_SOFT)
      .value("EXTERNAL", H5SLAB_LINK_EXTERNAL)
      .value("USER_DEFINED", H5SLAB_LINK_USER_DEFINED);
  nb::class_<ObjectInfo>(module, "ObjectInfo")
      .def_ro("kind", &ObjectInfo::kind)
      .def_ro("identity", &ObjectInfo::identity)
      .def_ro("path", &ObjectInfo::path)
      .def_ro("file_path", &ObjectInfo::file_path)
      .def_ro("tracks_order", &ObjectInfo::tracks_order)
      .def_ro("tracks_times", &ObjectInfo::tracks_times);
  using h5slab::Entry;
  nb::class_<Entry>(module, "Entry")
      .def_ro("link_kind", &Entry::link_kind)
      .def_prop_ro("target_path", [](const Entry& entry) { return to_bytes(entry.target_path); })
      .def_prop_ro("target_file", [](const Entry& entry) { return to_bytes(entry.target_file); });
}

void bind_attributes(nb::module_& module) {
  nb::class_<Attribute>(module, "Attribute")
      .def("held",
           [](const Attribute& it) { return it.open(std::mem_fn(&h5slab::Attribute::held)); })
      .def("type",
           [](const Attribute& it) { return it.call(std::mem_fn(&h5slab::Attribute::type)); })
      .def("space",
           [](const Attribute& it) { return it.call(std::mem_fn(&h5slab::Attribute::space)); })
      .def("read",
           [](const Attribute& attribute, const Type& type, nb::handle out) {
             const Memory memory(out, Memory::Access::write);
             attribute.call([&](auto& it) { it.read(memory.data(), memory.nbytes(), &type); });
           })
      .def("read_values", [](const Attribute& attribute, const Type& type) {
        return attribute.call([&](auto& it) { return it.read_values(&type); });
      });
}

}  // namespace

void bind_objects(nb::module_& module) {
  using Name = nb::bytes;
  using Raw = h5slab::Object;
  bind_descriptions(module);
  bind_attributes(module);
  nb::class_<Object>(module, "Object")
      .def("info", info_of)
      .def("type", with_names<&Raw::type>)
      .def("link_names", names_of<h5slab_object_list_links>)
      .def("attribute_names", names_of<h5slab_object_list_attributes>)
      .def("count_links", with_names<&Raw::count_links>)
      .def("count_attributes", with_names<&Raw::count_attributes>)
      .def("has_attribute", with_names<&Raw::has_attribute, Name>)
      .def("find_path", find_path)
      .def("find_link", with_names<&Raw::find_link, Name>)
      .def("open",
           [](const Object& group, const Name& path) {
             return group.sibling(with_names<&Raw::open>(group, path));
           })
      .def("attribute",
           [](const Object& object, const Name& name) {
             return object.sibling(with_names<&Raw::attribute>(object, name));
           })
      .def("dataset",
           [](const Object& object) {
             return object.open([](const Raw& it) { return h5slab::Dataset(it); });
           })
      .def("follow", follow)
      .def("reference",
           [](const Object& target, const Type& type) {
             const auto element = target.call([&](const Raw& it) { return it.reference(type); });
             return nb::bytes(element.data(), element.size());
           })
      .def("region_reference", region_reference)
      .def("create_group",
           [](const Object& group, const Name& path, bool track_order, bool track_times) {
             const char* const name = c_string(path);
             return group.open(
                 [&](const Raw& it) { return it.create_group(name, track_order, track_times); });
           })
      .def("create_anonymous_group",
           [](const Object& place, bool track_order, bool track_times) {
             return place.open([&](const Raw& it) {
               return it.create_anonymous_group(track_order, track_times);
             });
           })
      .def("commit_type",
           [](const Object& group, const Name& path, const Type& type) {
             const char* const name = c_string(path);
             return group.open([&](const Raw& it) { return it.commit_type(name, type); });
           })
      .def("link_hard",
           [](const Object& group, const Name& path, const Object& target) {
             const char* const name = c_string(path);
             const auto held = target.hold();
             group.call([&](const Raw& it) { it.link_hard(name, *held); });
           })
      .def("link_soft", with_names<&Raw::link_soft, Name, Name>)
      .def("link_external", with_names<&Raw::link_external, Name, Name, Name>)
      .def("move_link", with_names<&Raw::move_link, Name, Name>)
      .def("delete_link", with_names<&Raw::delete_link, Name>)
      .def("keep", with_names<&Raw::keep>)
      .def("write_attribute", write_attribute)
      .def("delete_attribute", with_names<&Raw::delete_attribute, Name>);
}

}  // namespace bindings
