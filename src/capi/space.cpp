#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "select/selection_part.hpp"

using namespace slab;

namespace {

Space& space_of(h5slab_space* handle) {
  return required(handle, "the space")->space;
}

SetOp to_set_op(int op) {
  switch (op) {
    case H5SLAB_SELECT_OR: return SetOp::either;
    case H5SLAB_SELECT_AND: return SetOp::both;
    case H5SLAB_SELECT_XOR: return SetOp::one_only;
    case H5SLAB_SELECT_NOTB: return SetOp::a_not_b;
    case H5SLAB_SELECT_NOTA: return SetOp::b_not_a;
    default: fail(Cause::bad_argument, "the operation {} does not apply to hyperslabs", op);
  }
}

PointsOp to_points_op(int op) {
  switch (op) {
    case H5SLAB_SELECT_SET: return PointsOp::set;
    case H5SLAB_SELECT_APPEND: return PointsOp::append;
    case H5SLAB_SELECT_PREPEND: return PointsOp::prepend;
    default:
      fail(Cause::bad_argument, "points can be set, appended or prepended; found operation {}", op);
  }
}

}  // namespace

h5slab_status h5slab_space_create(int rank, const uint64_t* shape, h5slab_space** space) {
  return open_handle(
      space, [&] { return Space(Extent::fixed(items(shape, checked_rank(rank), "the shape"))); });
}

h5slab_status h5slab_space_create_null(h5slab_space** space) {
  return open_handle(space,
                     [] { return Space(Extent{.shape = {}, .max_shape = {}, .is_null = true}); });
}

h5slab_status h5slab_space_set_max_shape(h5slab_space* space, const uint64_t* max_shape) {
  return guarded([&] {
    space_of(space).set_max_shape(
        items(max_shape, space_of(space).shape().size(), "the maximum shape"));
  });
}

h5slab_status h5slab_space_copy(const h5slab_space* space, h5slab_space** copy) {
  return open_handle(copy, [&] { return required(space, "the space")->space; });
}

int h5slab_space_rank(const h5slab_space* space) {
  return space != nullptr ? static_cast<int>(space->space.shape().size()) : -1;
}

h5slab_status h5slab_space_get_info(const h5slab_space* space, h5slab_space_info* info) {
  return guarded([&] {
    const Extent& extent = required(space, "the space")->space.extent();
    h5slab_space_info result{};
    result.rank = static_cast<int>(extent.shape.size());
    result.is_null = extent.is_null;
    result.element_count = extent.size();
    result.selected_count = space->space.selected_count();
    std::ranges::copy(extent.shape, result.shape);
    std::ranges::copy(extent.max_shape, result.max_shape);
    export_struct(result, info, "the space info");
  });
}

h5slab_status h5slab_space_select_all(h5slab_space* space) {
  return guarded([&] { space_of(space).select_all(); });
}

h5slab_status h5slab_space_select_none(h5slab_space* space) {
  return guarded([&] { space_of(space).select_none(); });
}

h5slab_status h5slab_space_select_hyperslab(h5slab_space* space, h5slab_select_op op,
                                            const uint64_t* start, const uint64_t* stride,
                                            const uint64_t* count, const uint64_t* block) {
  return guarded([&] {
    const Hyperslab hyperslab{required(start, "the start"), stride, required(count, "the count"),
                              block};
    if (number_of(op) == H5SLAB_SELECT_SET) return space_of(space).select_hyperslab(hyperslab);
    space_of(space).combine_hyperslab(to_set_op(number_of(op)), hyperslab);
  });
}

h5slab_status h5slab_space_select_points(h5slab_space* space, h5slab_select_op op, size_t count,
                                         const uint64_t* coordinates) {
  return guarded([&] {
    space_of(space).select_points(to_points_op(number_of(op)), count,
                                  items(coordinates, count, "the coordinates").data());
  });
}

h5slab_status h5slab_space_select_indices(h5slab_space* space, size_t count,
                                          const uint64_t* indices) {
  return guarded([&] { space_of(space).select_offsets(items(indices, count, "the indices")); });
}

h5slab_status h5slab_space_select_ranges(h5slab_space* space, size_t count, const uint64_t* starts,
                                         const uint64_t* stops) {
  return guarded([&] {
    space_of(space).select_ranges(items(starts, count, "the starts"),
                                  items(stops, count, "the stops").data());
  });
}

h5slab_status h5slab_space_select_axes(h5slab_space* space, int axis_count,
                                       const h5slab_axis* axes) {
  return guarded([&] {
    FixedVector<AxisChoice, kMaxRank> choices;
    for (const h5slab_axis& axis : items(axes, checked_rank(axis_count), "the axes")) {
      choices.push_back({axis.start, axis.step, axis.count, axis.indices});
    }
    space_of(space).select_axes(choices);
  });
}

h5slab_status h5slab_space_select_mask(h5slab_space* space, const void* mask, size_t mask_nbytes) {
  return guarded([&] {
    space_of(space).select_mask(items(static_cast<const Byte*>(mask), mask_nbytes, "the mask"));
  });
}

h5slab_status h5slab_space_get_points(const h5slab_space* space, uint64_t first, size_t count,
                                      uint64_t* coordinates, size_t capacity) {
  return guarded([&] {
    const Space& source = required(space, "the space")->space;
    const std::uint64_t selected = source.selected_count();
    if (first > selected || count > selected - first) {
      fail(Cause::out_of_range, "{} elements from number {} on are out of range: {} are selected",
           count, first, selected);
    }
    const std::size_t needed = saturating_multiply(count, source.shape().size());
    if (needed > capacity) {
      fail(Cause::short_buffer, "the coordinates need room for {} numbers, and have it for {}",
           needed, capacity);
    }
    for (std::uint64_t i = first; i < first + count && needed > 0; ++i) {
      coordinates = std::ranges::copy(
                        selected_element(source.selection(), source.shape(), static_cast<Index>(i)),
                        required(coordinates, "the coordinates"))
                        .out;
    }
  });
}

h5slab_status h5slab_space_get_stored_selection(const h5slab_space* space,
                                                h5slab_selection* selection) {
  return guarded([&] {
    if (required(space, "the space")->stored == nullptr) {
      fail(Cause::not_found, "the space did not come from a reference");
    }
    *required(selection, "the selection") = to_selection(*space->stored);
  });
}

h5slab_status h5slab_space_close(h5slab_space* space) {
  return close_handle(space);
}
