#include "tools/common/query.hpp"

#include <fmt/core.h>

#include "tools/common/text.hpp"

namespace h5slab::tools {

void QueryArguments::declare(CommandLine& line) {
  line.argument("FILE", file, "An HDF5 file, or its URL");
  line.argument("DATASET", dataset, "A path in it, such as /group/x");
  line.optional_argument("SLICE", slice, "As in NumPy: 1::10, or '::2,5,:'. Default: everything");
  input.declare(line);
}

void QueryArguments::declare_device(CommandLine& line) {
  line.flag("--device", device, "Read into GPU memory");
  line.choice("--gather", {"auto", "host", "device"}, input.read.gather,
              "With --device: who picks the elements out of the chunks");
  line.choice("--decode", {"auto", "host", "device", "both"}, input.read.decode,
              "With --device: who decompresses the chunks");
}

void QueryArguments::check_device() const {
  if (!device &&
      (input.read.gather != H5SLAB_GATHER_AUTO || input.read.decode != H5SLAB_DECODE_AUTO)) {
    throw UsageError("--gather and --decode need --device");
  }
}

Query::Query(const QueryArguments& arguments, const File& file)
    : dataset(open_dataset(file, arguments.dataset)),
      space(dataset.space()),
      options(arguments.input.read) {
  const Slicing slicing = parse_slicing(arguments.slice, space.shape());
  axes = slicing.axes;
  space.select_axes(axes);
  result_shape = space.info().is_null != 0 ? Extents{0} : slicing.result_shape;
}

std::string title_of(const QueryArguments& arguments, const std::string& field,
                     const Query& query) {
  return fmt::format("{}{}{}: {}", printable(arguments.dataset),
                     arguments.slice.empty()
                         ? ""
                         : fmt::format("[{}]", printable(without_brackets(arguments.slice))),
                     field.empty() ? "" : "." + printable(field), shape_text(query.result_shape));
}

}  // namespace h5slab::tools
