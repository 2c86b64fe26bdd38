#include "bindings.hpp"
#include "callbacks/interrupts.hpp"
#include "conversions.hpp"
#include "gil.hpp"

NB_MODULE(_core, module) {
  using namespace bindings;
  nb::set_leak_warnings(false);  // A daemon thread may hold a file at exit, and that is no fault.
  module.attr("version") = h5slab_version();
  module.def("add_plugin_folder",
             [](const nb::bytes& folder) { h5slab::add_plugin_folder(folder.c_str()); });
  module.def("libhdf5_version", [] {
    const auto [major, minor, release] = without_gil(h5slab::libhdf5_version);
    return nb::make_tuple(major, minor, release);
  });
  module.def("is_filter_native", h5slab::is_filter_native);
  module.def("is_url", [](const nb::bytes& path) { return h5slab::is_url(path.c_str()); });
  module.def("without_secrets",
             [](const nb::bytes& path) { return to_bytes(h5slab::without_secrets(path.c_str())); });
  module.def("before_fork", [] { without_gil(h5slab_before_fork); });
  module.def("after_fork", h5slab_after_fork);
  h5slab::set_interrupt_check(is_interrupted);
  bind_errors(module);
  bind_types(module);
  bind_spaces(module);
  bind_values(module);
  bind_strings(module);
  bind_files(module);
  bind_transactions(module);
  bind_objects(module);
  bind_creation(module);
  bind_datasets(module);
  bind_mappings(module);
  bind_whole_objects(module);
  bind_origins(module);
  bind_stored_chunks(module);
  bind_slice_reader(module);
  bind_reductions(module);
  bind_tables(module);
  bind_device(module);
  bind_acceleration(module);
}
