#include "tools/query.hpp"

namespace h5slab::tools {

Query::Query(const QueryArguments& arguments)
    : dataset(File(arguments.file, &arguments.file_options).dataset(arguments.dataset)),
      space(dataset.space()) {
  const Slicing slicing = parse_slicing(arguments.slice, space.shape());
  axes = slicing.axes;
  space.select_axes(axes);
  result_shape = space.info().is_null != 0 ? Extents{0} : slicing.result_shape;
  options.threads = arguments.threads;
  options.gather = arguments.gather;
  options.decode = arguments.decode;
}

}  // namespace h5slab::tools
