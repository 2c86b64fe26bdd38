// The parts of h5slab._core. It mirrors the C API, and leaves h5py's ways to the Python side.
// _core.pyi is its manual.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <h5slab.hpp>

namespace bindings {

namespace nb = nanobind;

void bind_errors(nb::module_& module);
void bind_types(nb::module_& module);
void bind_spaces(nb::module_& module);
void bind_values(nb::module_& module);
void bind_strings(nb::module_& module);
void bind_files(nb::module_& module);
void bind_transactions(nb::module_& module);
void bind_objects(nb::module_& module);
void bind_creation(nb::module_& module);
void bind_datasets(nb::module_& module);
void bind_mappings(nb::module_& module);
void bind_whole_objects(nb::module_& module);
void bind_origins(nb::module_& module);
void bind_stored_chunks(nb::module_& module);
void bind_slice_reader(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_device(nb::module_& module);
void bind_acceleration(nb::module_& module);

}  // namespace bindings
