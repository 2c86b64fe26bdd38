#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"

using namespace slab;

namespace {

// Passes the attribute on to a function for datasets.
template <class Call>
h5slab_status as_dataset(const h5slab_attribute* attribute, const Call& call) {
  const h5slab_status status = call(attribute != nullptr ? &attribute->contents : nullptr);
  return attribute != nullptr ? status : guarded([&] { required(attribute, "the attribute"); });
}

}  // namespace

h5slab_status h5slab_attribute_open(const h5slab_object* object, const char* name,
                                    h5slab_attribute** attribute) {
  return open_handle(attribute, [&] {
    const auto owner = required(object, "the object")->now();
    const FileAccess access(owner->value, Purpose::inquire);
    return Derived{Dataset::attribute(owner->value, required(name, "the name")), owner->lineage};
  });
}

const char* h5slab_attribute_name(const h5slab_attribute* attribute) {
  return attribute != nullptr ? attribute->name.c_str() : "";
}

h5slab_status h5slab_attribute_space(const h5slab_attribute* attribute, h5slab_space** space) {
  return as_dataset(attribute,
                    [&](const h5slab_dataset* it) { return h5slab_dataset_space(it, space); });
}

h5slab_status h5slab_attribute_type(const h5slab_attribute* attribute, h5slab_type** type) {
  return as_dataset(attribute,
                    [&](const h5slab_dataset* it) { return h5slab_dataset_type(it, type); });
}

h5slab_status h5slab_attribute_read(const h5slab_attribute* attribute,
                                    const h5slab_type* memory_type, void* buffer,
                                    size_t buffer_nbytes) {
  return as_dataset(attribute, [&](const h5slab_dataset* it) {
    return h5slab_dataset_read(it, memory_type, nullptr, nullptr, buffer, buffer_nbytes, nullptr);
  });
}

h5slab_status h5slab_attribute_read_values(const h5slab_attribute* attribute,
                                           const h5slab_type* memory_type, h5slab_values** values) {
  return as_dataset(attribute, [&](const h5slab_dataset* it) {
    return h5slab_dataset_read_values(it, memory_type, nullptr, nullptr, values);
  });
}

h5slab_status h5slab_attribute_hold(const h5slab_attribute* attribute, h5slab_attribute** held) {
  return guarded([&] {
    *required(held, "the place for the new handle") = nullptr;
    *held = new h5slab_attribute(Staying(), *required(attribute, "the attribute"));
  });
}

h5slab_status h5slab_attribute_close(h5slab_attribute* attribute) {
  return close_handle(attribute);
}
