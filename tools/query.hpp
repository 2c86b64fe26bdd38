#pragma once

#include <h5slab.hpp>
#include <string>

#include "tools/slice_text.hpp"

namespace h5slab::tools {

// The arguments that `read` and `explain` share.
struct QueryArguments {
  std::string file;
  std::string dataset;
  std::string slice;
  bool device = false;
  h5slab_gather gather = H5SLAB_GATHER_AUTO;
  h5slab_decode decode = H5SLAB_DECODE_AUTO;
  int threads = 0;
  h5slab_file_options file_options = defaults<h5slab_file_options>();
};

// The dataset that they name, opened and selected.
struct Query {
  explicit Query(const QueryArguments& arguments);

  [[nodiscard]] Read read_as(const Type& type) const {
    return {.memory_type = &type, .file_space = &space, .options = &options};
  }

  Dataset dataset;
  Space space;
  std::vector<h5slab_axis> axes;
  Extents result_shape;
  h5slab_read_options options = defaults<h5slab_read_options>();
};

// Writes a .npy file to `output`, or if that is empty, text to standard output.
void run_read(const QueryArguments& arguments, const std::string& output);

void run_explain(const QueryArguments& arguments);

}  // namespace h5slab::tools
