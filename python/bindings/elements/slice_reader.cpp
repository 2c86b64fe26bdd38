// A short cut for indices of integers, slices and an ellipsis, where parsing them in Python would
// take longer than a small read. It declines all else, mistakes included, so that numpy_index.py
// alone words the errors.

#include <algorithm>

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

struct Slices {
  std::vector<h5slab_axis> axes;
  nb::list result_shape;
};

// Returns false if the item is no slice or integer that fits the axis. A Python error may be left.
bool add_item(PyObject* item, Py_ssize_t extent, Slices& slices) {
  if (PySlice_Check(item)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(item, &start, &stop, &step) != 0) return false;
    const Py_ssize_t count = PySlice_AdjustIndices(extent, &start, &stop, step);
    slices.axes.push_back({static_cast<std::uint64_t>(count > 0 ? start : 0), count > 1 ? step : 1,
                           static_cast<std::uint64_t>(count), nullptr});
    slices.result_shape.append(count);
    return true;
  }
  if (PyIndex_Check(item) == 0) return false;
  const Py_ssize_t index = PyNumber_AsSsize_t(item, PyExc_IndexError);
  if (PyErr_Occurred() != nullptr || index < -extent || index >= extent) return false;
  slices.axes.push_back(
      {static_cast<std::uint64_t>(index < 0 ? index + extent : index), 1, 1, nullptr});
  return true;
}

std::optional<Slices> parse_slices(std::span<PyObject* const> items,
                                   std::span<const std::uint64_t> shape) {
  const std::size_t ellipses = std::ranges::count(items, Py_Ellipsis);
  if (shape.empty() || ellipses > 1 || items.size() - ellipses > shape.size()) return std::nullopt;
  Slices slices;
  slices.axes.reserve(shape.size());
  const auto take_whole_up_to = [&](std::size_t end) {
    while (slices.axes.size() < end) {
      const std::uint64_t extent = shape[slices.axes.size()];
      slices.axes.push_back({0, 1, extent, nullptr});
      slices.result_shape.append(extent);
    }
  };
  for (std::size_t items_left = items.size(); PyObject* const item : items) {
    --items_left;
    if (item == Py_Ellipsis) {
      take_whole_up_to(shape.size() - items_left);
    } else if (!add_item(item, static_cast<Py_ssize_t>(shape[slices.axes.size()]), slices)) {
      if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) {
        throw nb::python_error();
      }
      PyErr_Clear();
      return std::nullopt;
    }
  }
  take_whole_up_to(shape.size());
  return slices;
}

nb::object read_slices(const Dataset& dataset, nb::handle key, const h5slab::Type& type,
                       nb::handle allocate, nb::handle dtype, int threads) {
  // Another thread may refresh the file between the shape and the read.
  std::optional<h5slab::Dataset> held;
  h5slab::Space space = dataset.call([&](auto& it) { return held.emplace(it.held()).space(); });
  const h5slab_space_info info = space.info();

  PyObject* const only = key.ptr();
  const std::span<PyObject* const> items =
      PyTuple_Check(only) ? std::span<PyObject* const>(PySequence_Fast_ITEMS(only), nb::len(key))
                          : std::span(&only, 1);
  const std::optional<Slices> slices = parse_slices(items, std::span(info.shape, info.rank));
  if (!slices) return nb::none();

  nb::object array = allocate(slices->result_shape, dtype);
  const Memory memory(array, Memory::Access::write);
  interruptibly<h5slab_read_options>(threads, [&](const h5slab_read_options* options) {
    held->read(memory.data(), memory.nbytes(),
               {&type, nullptr, &space.select_axes(slices->axes), options});
  });
  if (slices->result_shape.empty()) return array[nb::tuple()];
  return array;
}

}  // namespace

void bind_slice_reader(nb::module_& module) {
  using namespace nb::literals;
  module.def("read_slices", read_slices, "dataset"_a, "key"_a.none(), "type"_a, "allocate"_a,
             "dtype"_a, "threads"_a);
}

}  // namespace bindings
