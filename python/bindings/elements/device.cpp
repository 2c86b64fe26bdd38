// Binds the calls that concern a GPU, and lends its memory through DLPack.

#include <nanobind/ndarray.h>

#include "conversions.hpp"
#include "gil.hpp"

namespace bindings {
namespace {

nb::dlpack::dtype dlpack_type(char kind, std::size_t nbytes) {
  using Code = nb::dlpack::dtype_code;
  const auto type = [&](Code code) {
    return nb::dlpack::dtype{static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * nbytes),
                             1};
  };
  switch (kind) {
    case 'b': return type(Code::Bool);
    case 'i': return type(Code::Int);
    case 'u': return type(Code::UInt);
    case 'f': return type(Code::Float);
    case 'c': return type(Code::Complex);
    default: throw nb::buffer_error("DLPack holds only numbers");
  }
}

nb::ndarray<nb::array_api> export_dlpack(const h5slab::Values& values,
                                         const std::vector<std::size_t>& shape, char kind,
                                         std::size_t item_nbytes, nb::handle owner) {
  const h5slab_values_info& info = values.info();
  const bool is_on_gpu = info.location == H5SLAB_DEVICE;
  return {const_cast<void*>(info.data),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          dlpack_type(kind, item_nbytes),
          is_on_gpu ? nb::device::cuda::value : nb::device::cpu::value,
          is_on_gpu ? info.device : 0};
}

}  // namespace

void bind_device(nb::module_& module) {
  module.def("export_dlpack", export_dlpack, nb::rv_policy::reference);
  module.def(
      "device_count", [] { return without_gil(h5slab::device_count); },
      "Returns the number of GPUs that h5slab can use, or 0 without a GPU, a driver or CUDA.");
  module.def("current_device", [] {
    int device = 0;
    without_gil([&] { h5slab::check(h5slab_device_get_current(&device)); });
    return device;
  });
  module.def("synchronize", [](int device) {
    without_gil([&] { h5slab::check(h5slab_device_synchronize(device)); });
  });
  module.def("copy_from_device", [](std::uintptr_t address, nb::handle out) {
    const Memory memory(out, Memory::Access::write);
    without_gil([&] {
      h5slab::check(h5slab_device_copy(memory.data(), to_pointer(address), memory.nbytes()));
    });
  });
}

}  // namespace bindings
