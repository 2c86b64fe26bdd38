// A selection of a benchmark file, and the whole job of reading it: open, select, read, close.
#pragma once

#include <h5slab.hpp>

#include "peer/hdf5.hpp"

namespace bench {

struct Workload {
  struct Slab {
    peer::Extents start;
    peer::Extents stride;
    peer::Extents count;
  };

  std::string path;
  std::string dataset = "/x";
  std::vector<Slab> slabs{};  // ORed one by one.
  peer::Extents points{};
  std::uint64_t size = 0;  // Of the result.

  // `read` gets the dataset and the selection.
  template <class Read>
  void with_h5slab(const Read& read) const {
    const h5slab::Dataset x = h5slab::File(path).dataset(dataset);
    h5slab::Space space = x.space();
    for (const Slab& slab : slabs) {
      space.select_hyperslab(slab.start, slab.stride, slab.count, {},
                             &slab == slabs.data() ? H5SLAB_SELECT_SET : H5SLAB_SELECT_OR);
    }
    if (!points.empty()) space.select_points(points);
    read(x, space);
  }

  void read_with_libhdf5(const peer::Extents& memory_shape, hid_t type, void* out) const {
    static_assert(sizeof(hsize_t) == sizeof(std::uint64_t));
    const auto sizes = [](const peer::Extents& extents) {
      return reinterpret_cast<const hsize_t*>(extents.data());
    };
    const peer::Id x = peer::open_dataset(path, dataset);
    const peer::Id space(H5Dget_space(x));
    for (const Slab& slab : slabs) {
      peer::ok(H5Sselect_hyperslab(space, &slab == slabs.data() ? H5S_SELECT_SET : H5S_SELECT_OR,
                                   sizes(slab.start), sizes(slab.stride), sizes(slab.count),
                                   nullptr));
    }
    if (!points.empty()) peer::ok(H5Sselect_elements(space, H5S_SELECT_SET, size, sizes(points)));
    peer::ok(H5Dread(x, type, peer::make_space(memory_shape), space, H5P_DEFAULT, out));
  }
};

// Every `stride`th element along each axis, from `start` to the end.
inline Workload strided(std::string path, const peer::Extents& shape, const peer::Extents& start,
                        const peer::Extents& stride) {
  peer::Extents count;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count.push_back((shape[axis] - start[axis] + stride[axis] - 1) / stride[axis]);
  }
  return {.path = std::move(path), .slabs = {{start, stride, count}}, .size = peer::product(count)};
}

}  // namespace bench
