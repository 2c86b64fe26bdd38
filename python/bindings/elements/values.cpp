#include <algorithm>

#include "conversions.hpp"
#include "gil.hpp"

namespace bindings {
namespace {

using h5slab::Values;

const h5slab_values_info& on_host(const Values& values) {
  if (values.info().location != H5SLAB_HOST) throw nb::value_error("the values are on a GPU");
  return values.info();
}

std::size_t offsets_nbytes(std::uint64_t count) {
  return (count + 1) * sizeof(std::int64_t);
}

Values create_values(const h5slab::Type& type, std::uint64_t count, nb::handle data,
                     nb::handle offsets, const std::vector<const Values*>& children) {
  const Memory elements(data);
  const Memory bounds(offsets);
  auto parts = h5slab::defaults<h5slab_values_info>();
  parts.type = type.get();
  parts.count = count;
  parts.data = elements.data();
  parts.data_nbytes = elements.nbytes();
  if (bounds.nbytes() == offsets_nbytes(count)) parts.offsets = bounds.as<std::int64_t>().data();
  std::vector<const h5slab_values*> raw(children.size());
  std::ranges::transform(children, raw.begin(), &Values::get);
  return Values::create(parts, raw);
}

void copy_data(const Values& values, nb::handle out) {
  const h5slab_values_info& info = on_host(values);
  const Memory memory(out, Memory::Access::write);
  if (memory.nbytes() != info.data_nbytes) throw nb::value_error("the array has another size");
  std::copy_n(static_cast<const char*>(info.data), info.data_nbytes, memory.as<char>().data());
}

nb::bytes offsets_of(const Values& values) {
  const h5slab_values_info& info = on_host(values);
  return nb::bytes(info.offsets, info.offsets != nullptr ? offsets_nbytes(info.count) : 0);
}

nb::list strings_of(const Values& values) {
  if (on_host(values).offsets == nullptr || values.info().child_count > 0) {
    throw nb::type_error("the values are not strings");
  }
  nb::list strings;
  for (std::uint64_t i = 0; i < values.size(); ++i) strings.append(to_bytes(values.string(i)));
  return strings;
}

// Copies one of the buffers of `info` to the host, from whichever side holds it.
template <class T>
std::vector<T> fetched(const h5slab_values_info& info, const T* buffer, std::size_t count) {
  if (buffer == nullptr) return {};
  if (info.location == H5SLAB_HOST) return {buffer, buffer + count};
  std::vector<T> copy(count);
  h5slab::check(h5slab_device_copy(copy.data(), buffer, count * sizeof(T)));
  return copy;
}

Values copy_to_host(const Values& values) {
  h5slab_values_info parts = values.info();
  const auto data = fetched(parts, static_cast<const char*>(parts.data), parts.data_nbytes);
  const auto offsets = fetched(parts, parts.offsets, parts.count + 1);
  parts.data = data.data();
  parts.offsets = offsets.data();
  parts.validity = nullptr;
  parts.location = H5SLAB_HOST;
  std::vector<Values> children;
  std::vector<const h5slab_values*> raw;
  while (children.size() < parts.child_count) {
    raw.push_back(children.emplace_back(copy_to_host(values.child(children.size()))).get());
  }
  return Values::create(parts, raw);
}

std::optional<nb::bytes> validity_of(const Values& values) {
  const h5slab_values_info& info = values.info();
  if (info.validity == nullptr) return std::nullopt;
  const auto bits = without_gil([&] { return fetched(info, info.validity, (info.count + 7) / 8); });
  return nb::bytes(bits.data(), bits.size());
}

}  // namespace

void bind_values(nb::module_& module) {
  nb::class_<Values> bound(module, "Values");
  close_without_gil<[](const Values& it) { return it.info().location == H5SLAB_DEVICE; }>(bound);
  bound.def_static("create", create_values)
      .def_prop_ro("count", &Values::size)
      .def_prop_ro("device", [](const Values& values) { return values.info().device; })
      .def_prop_ro(
          "address",
          [](const Values& values) { return reinterpret_cast<std::uintptr_t>(values.info().data); })
      .def("type", &Values::type)
      .def("child", &Values::child)
      .def("copy_data", copy_data)
      .def("to_host",
           [](const Values& values) { return without_gil([&] { return copy_to_host(values); }); })
      .def("to_device",
           [](const Values& values, int device) {
             return without_gil([&] { return values.copy_to_device(device); });
           })
      .def("validity", validity_of)
      .def("offsets", offsets_of)
      .def("strings", strings_of);
}

}  // namespace bindings
