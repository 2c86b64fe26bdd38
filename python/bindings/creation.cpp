// New datasets, and the options with which they are made.

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

using Filters = std::vector<std::pair<int, std::vector<std::uint32_t>>>;

// `fill_value` is bytes, or Values that outlive the result. Each external file is a tuple.
h5slab::Storage make_storage(bool is_chunked, h5slab::Extents chunk_shape, const Filters& filters,
                             nb::handle fill_value, h5slab_fill_time fill_time, bool track_order,
                             bool track_times, const nb::list& externals) {
  h5slab::Storage storage{.chunk_shape = std::move(chunk_shape),
                          .track_order = track_order,
                          .fill_time = fill_time,
                          .track_times = track_times};
  if (is_chunked) storage.layout = H5SLAB_LAYOUT_CHUNKED;
  for (const auto& [id, parameters] : filters) storage.filters.push_back({id, parameters});
  if (nb::isinstance<nb::bytes>(fill_value)) {
    const Memory memory(fill_value);
    const auto bytes = memory.as<const std::uint8_t>();
    storage.fill_value.assign(bytes.begin(), bytes.end());
  } else {
    storage.fill_values = &nb::cast<const h5slab::Values&>(fill_value);
  }
  for (const nb::handle it : externals) {
    storage.externals.push_back({c_string(nb::cast<nb::bytes>(it[0])),
                                 nb::cast<std::uint64_t>(it[1]), nb::cast<std::uint64_t>(it[2])});
  }
  return storage;
}

Object create_dataset(const Object& group, const nb::bytes& path, const h5slab::Type& type,
                      const h5slab::Space& space, const h5slab::Storage& storage) {
  const char* const name = c_string(path);
  return group.open(
      [&](auto& it) { return it.create_dataset(name, type, space, storage).object(); });
}

Object create_dataset_like(const Object& group, const nb::bytes& path, const Dataset& model,
                           bool track_times) {
  const char* const name = c_string(path);
  const auto held = model.hold();
  return group.open([&](const h5slab::Object& it) {
    return it.create_dataset_like(name, *held, nullptr, {.track_times = track_times}).object();
  });
}

}  // namespace

void bind_creation(nb::module_& module) {
  constexpr std::size_t kFillValueArgument = 4;
  nb::enum_<h5slab_fill_time>(module, "FillTime")
      .value("IF_SET", H5SLAB_FILL_IF_SET)
      .value("ALWAYS", H5SLAB_FILL_ALWAYS)
      .value("NEVER", H5SLAB_FILL_NEVER);
  const nb::class_<h5slab::Storage> storage(module, "Storage");
  module.def("make_storage", make_storage, nb::keep_alive<0, kFillValueArgument>());
  module.def("create_dataset", create_dataset);
  module.def("create_dataset_like", create_dataset_like);
}

}  // namespace bindings
