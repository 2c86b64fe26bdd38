#include <array>

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

using h5slab::Space;
using h5slab::Type;
using h5slab::Values;

// Passes the handle and the arguments of a read to `action`.
template <class Action>
void reading(const Dataset& dataset, h5slab::Read how, int threads, const Action& action) {
  const auto handle = dataset.hold();
  interruptibly<h5slab_read_options>(threads, [&](const h5slab_read_options* options) {
    how.options = options;
    action(*handle, how);
  });
}

template <class Action>
void writing(const Dataset& dataset, const Type& type, const Space& space, int threads,
             const Action& action) {
  const auto handle = dataset.hold();
  interruptibly<h5slab_write_options>(threads, [&](const h5slab_write_options* options) {
    action(*handle, h5slab::Write{&type, nullptr, &space, options});
  });
}

void read_into(const Dataset& dataset, const Type& type, const Space& space, nb::handle out,
               const Space* memory_space, int threads) {
  const Memory memory(out, Memory::Access::write);
  reading(dataset, {&type, memory_space, &space}, threads,
          [&](auto& it, auto& how) { it.read(memory.data(), memory.nbytes(), how); });
}

Values read_values(const Dataset& dataset, const Type& type, const Space& space,
                   std::optional<int> device, int threads) {
  std::optional<Values> values;
  reading(dataset, {&type, nullptr, &space}, threads, [&](auto& it, auto& how) {
    values = device ? it.read_values_device(*device, how) : it.read_values(how);
  });
  return *std::move(values);
}

nb::bytes read_validity(const Dataset& dataset, const Type& type, const Space& space, int threads) {
  const std::size_t count = space.selected_count();
  std::vector<char> elements(count * type.nbytes());
  std::vector<std::uint32_t> words(count / 32 + 1);
  reading(dataset, {.memory_type = &type, .file_space = &space, .validity = words}, threads,
          [&](auto& it, auto& how) { it.read(elements.data(), elements.size(), how); });
  return nb::bytes(words.data(), words.size() * sizeof(std::uint32_t));
}

void read_device(const Dataset& dataset, const Type& type, const Space& space,
                 std::uintptr_t address, std::size_t nbytes, std::uintptr_t stream, int threads) {
  reading(dataset, {&type, nullptr, &space}, threads, [&](auto& it, auto& how) {
    it.read_device(to_pointer(address), nbytes, to_pointer(stream), how);
  });
}

void write_from(const Dataset& dataset, const Type& type, const Space& space, nb::handle data,
                int threads) {
  if (const Values* values = nullptr; nb::try_cast(data, values) && values != nullptr) {
    return writing(dataset, type, space, threads,
                   [&](auto& it, auto how) { it.write_values(*values, &space, how.options); });
  }
  const Memory memory(data);
  writing(dataset, type, space, threads,
          [&](auto& it, auto how) { it.write(memory.data(), memory.nbytes(), how); });
}

// `parts` yields pairs of a space and an array.
void write_parts(const Dataset& dataset, const Type& type, const nb::iterator& parts, int threads) {
  nb::object pair;
  std::optional<Memory> memory;
  const auto next = [&](h5slab_part& part) {
    const nb::gil_scoped_acquire gil;
    memory.reset();
    pair = nb::steal(PyIter_Next(parts.ptr()));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (!pair.is_valid()) return;
    memory.emplace(pair[1]);
    part = {nb::cast<const Space&>(pair[0]).get(), memory->data(), memory->nbytes()};
  };
  const auto handle = dataset.hold();
  interruptibly<h5slab_write_options>(threads, [&](const h5slab_write_options* options) {
    handle->write_parts(next, &type, options);
  });
}

void write_device(const Dataset& dataset, const Type& type, const Space& space,
                  std::uintptr_t address, std::size_t nbytes, std::uintptr_t stream, int threads) {
  writing(dataset, type, space, threads, [&](auto& it, auto how) {
    it.write_device(to_pointer(address), nbytes, to_pointer(stream), how);
  });
}

nb::dict explain(const Dataset& dataset, const Type& type, const Space& space, bool is_for_device,
                 int threads) {
  h5slab_read_report report{};
  reading(dataset, {&type, nullptr, &space}, threads, [&](auto& it, auto& how) {
    report = it.explain(how, is_for_device ? H5SLAB_DEVICE : H5SLAB_HOST);
  });
  nb::dict fields;
  fields["chunks_total"] = report.chunks_total;
  fields["chunks_touched"] = report.chunks_touched;
  fields["chunks_unwritten"] = report.chunks_unwritten;
  fields["chunks_cached"] = report.chunks_cached;
  fields["reads"] = report.reads;
  fields["fetched_nbytes"] = report.fetched_nbytes;
  fields["returned_nbytes"] = report.returned_nbytes;
  fields["threads"] = report.threads;
  fields["uses_libhdf5"] = report.uses_libhdf5 != 0;
  constexpr std::array kSides{"auto", "host", "device", "both"};
  fields["decode"] = kSides.at(report.decode);
  fields["gather"] = kSides.at(report.gather);
  fields["path"] = nb::str(report.path);
  return fields;
}

std::optional<h5slab::Extents> chunk_shape_of(const h5slab::Dataset& dataset) {
  const h5slab_dataset_info info = dataset.info();
  if (info.layout != H5SLAB_LAYOUT_CHUNKED) return std::nullopt;
  return h5slab::Extents(info.chunk_shape, info.chunk_shape + dataset.space().rank());
}

auto filters_of(const h5slab::Dataset& moving) {
  const h5slab::Dataset dataset = moving.held();  // The parameters point into it.
  std::vector<std::pair<int, std::vector<std::uint32_t>>> filters(dataset.info().filter_count);
  for (std::size_t i = 0; i < filters.size(); ++i) {
    const h5slab_filter_info info = dataset.filter(i);
    filters[i] = {info.id, {info.parameters, info.parameters + info.parameter_count}};
  }
  return filters;
}

// The names point into the dataset that is held.
nb::list filter_names_of(const Dataset& moving) {
  const auto dataset = moving.open(std::mem_fn(&h5slab::Dataset::held)).hold();
  const std::size_t count = without_gil([&] { return dataset->info(); }).filter_count;
  nb::list names;
  for (std::size_t i = 0; i < count; ++i) {
    names.append(to_bytes(without_gil([&] { return dataset->filter(i); }).name));
  }
  return names;
}

nb::list externals_of(const Dataset& moving) {
  const auto dataset = moving.open(std::mem_fn(&h5slab::Dataset::held)).hold();
  const std::size_t count = without_gil([&] { return dataset->info(); }).external_count;
  nb::list externals;
  for (std::size_t i = 0; i < count; ++i) {
    const h5slab_external_info info = without_gil([&] { return dataset->external(i); });
    externals.append(nb::make_tuple(to_bytes(info.name), info.offset, info.nbytes));
  }
  return externals;
}

Batches open_batches(const Dataset& dataset, const Type& type, const Space& space,
                     std::size_t nbytes, int threads) {
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = threads;
  return dataset.open(
      [&](auto& it) { return it.batches(nbytes, {&type, nullptr, &space, &options}); });
}

std::optional<Values> next_values(h5slab::Batches& batches) {
  const std::optional<h5slab_batch> batch = batches.next();
  return batch ? std::optional(Values::share(batch->values)) : std::nullopt;
}

template <auto Action>
auto called(const Dataset& dataset) {
  return dataset.call([](const h5slab::Dataset& it) { return std::invoke(Action, it); });
}

template <auto Action>
auto opened(const Dataset& dataset) {
  return dataset.sibling(called<Action>(dataset));
}

}  // namespace

void bind_datasets(nb::module_& module) {
  using namespace nb::literals;
  using Raw = h5slab::Dataset;
  nb::class_<Batches>(module, "Batches").def("next", [](const Batches& batches) {
    return batches.call(next_values);
  });
  nb::class_<Dataset>(module, "Dataset")
      .def("object", opened<&Raw::object>)
      .def("fill_value", opened<&Raw::fill_value>)
      .def("held", opened<&Raw::held>)
      .def("refresh", [](const Dataset& dataset) { dataset.call(std::mem_fn(&Raw::refresh)); })
      .def("type", called<&Raw::type>)
      .def("space", called<&Raw::space>)
      .def("chunk_shape", called<chunk_shape_of>)
      .def("filters", called<filters_of>)
      .def("filter_names", filter_names_of)
      .def("externals", externals_of)
      .def("has_fill_value",
           [](const Dataset& it) { return called<&Raw::info>(it).has_fill_value != 0; })
      .def("is_virtual",
           [](const Dataset& it) { return called<&Raw::info>(it).layout == H5SLAB_LAYOUT_VIRTUAL; })
      .def("read", read_into, "type"_a, "space"_a, "out"_a, "memory_space"_a.none(), "threads"_a)
      .def("read_values", read_values, "type"_a, "space"_a, "device"_a.none(), "threads"_a)
      .def("read_validity", read_validity)
      .def("read_device", read_device)
      .def("batches", open_batches)
      .def("explain", explain)
      .def("write", write_from)
      .def("write_parts", write_parts)
      .def("write_device", write_device)
      .def("resize", [](const Dataset& dataset, const h5slab::Extents& shape) {
        dataset.call([&](const Raw& it) { it.resize(shape); });
      });
}

}  // namespace bindings
