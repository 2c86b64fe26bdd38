#include <deque>

#include "conversions.hpp"
#include "gil.hpp"

namespace bindings {
namespace {

using h5slab::Space;

// Each axis is a range, or an array of int64.
std::vector<h5slab_axis> to_axes(const nb::list& picks, std::deque<Memory>& arrays) {
  std::vector<h5slab_axis> axes;
  for (const nb::handle pick : picks) {
    if (PyRange_Check(pick.ptr())) {
      const std::size_t count = nb::len(pick);
      axes.push_back({count > 0 ? nb::cast<std::uint64_t>(pick.attr("start")) : 0,
                      count > 1 ? nb::cast<std::int64_t>(pick.attr("step")) : 1, count, nullptr});
    } else {
      const auto indices = arrays.emplace_back(pick).as<const std::uint64_t>();
      axes.push_back({0, 1, indices.size(), indices.data()});
    }
  }
  return axes;
}

void select_axes(Space& space, const nb::list& picks) {
  std::deque<Memory> arrays;
  space.select_axes(to_axes(picks, arrays));
}

// Each row of `starts` is the first element of one hyperslab.
void select_union(Space& space, nb::handle starts, const h5slab::Extents& stride,
                  const h5slab::Extents& count) {
  const Memory memory(starts);
  const std::size_t rank = space.rank();
  without_gil([&] {
    space.select_none();
    for (auto left = memory.as<const std::uint64_t>(); rank > 0 && left.size() >= rank;
         left = left.subspan(rank)) {
      space.select_hyperslab({left.data(), left.data() + rank}, stride, count, {},
                             H5SLAB_SELECT_OR);
    }
  });
}

template <auto Extents>
std::optional<nb::tuple> extents_of(const Space& space) {
  const h5slab_space_info info = space.info();
  if (info.is_null != 0) return std::nullopt;
  return to_tuple(info.*Extents, info.rank);
}

}  // namespace

void bind_spaces(nb::module_& module) {
  module.attr("UNLIMITED") = H5SLAB_UNLIMITED;
  nb::enum_<h5slab_selection_kind>(module, "SelectionKind")
      .value("NONE", H5SLAB_SELECTION_NONE)
      .value("POINTS", H5SLAB_SELECTION_POINTS)
      .value("BLOCKS", H5SLAB_SELECTION_BLOCKS)
      .value("ALL", H5SLAB_SELECTION_ALL)
      .value("REGULAR", H5SLAB_SELECTION_REGULAR);
  nb::class_<Space>(module, "Space")
      .def(nb::init<const h5slab::Extents&>())
      .def_static("growing", [](const h5slab::Extents& shape,
                                const h5slab::Extents& limit) { return Space(shape, limit); })
      .def_static("null", &Space::null)
      .def_prop_ro("shape", extents_of<&h5slab_space_info::shape>)
      .def_prop_ro("max_shape", extents_of<&h5slab_space_info::max_shape>)
      .def_prop_ro("selected_count", &Space::selected_count)
      .def("select_none", [](Space& space) { space.select_none(); })
      .def("select_axes", select_axes)
      .def("select_union", select_union)
      .def("select_hyperslab",
           [](Space& space, const h5slab::Extents& start, const h5slab::Extents& stride,
              const h5slab::Extents& count, const h5slab::Extents& block) {
             space.select_hyperslab(start, stride, count, block);
           })
      .def("select_indices",
           [](Space& space, nb::handle indices) {
             const Memory memory(indices);
             without_gil([&] { space.select_indices(memory.as<const std::uint64_t>()); });
           })
      .def("select_ranges",
           [](Space& space, nb::handle starts, nb::handle stops) {
             const Memory firsts(starts);
             const Memory ends(stops);
             without_gil([&] {
               space.select_ranges(firsts.as<const std::uint64_t>(),
                                   ends.as<const std::uint64_t>());
             });
           })
      .def("select_mask",
           [](Space& space, nb::handle mask) {
             const Memory memory(mask);
             without_gil([&] { space.select_mask(memory.as<const std::uint8_t>()); });
           })
      .def("points",
           [](const Space& space, std::uint64_t first, std::size_t count) {
             const h5slab::Extents points = space.points(first, count);
             return nb::bytes(points.data(), points.size() * sizeof(std::uint64_t));
           })
      .def("stored_selection", [](const Space& space) {
        const h5slab_selection stored = space.stored_selection();
        return nb::make_tuple(stored.kind, to_tuple(stored.numbers, stored.number_count));
      });
}

}  // namespace bindings
