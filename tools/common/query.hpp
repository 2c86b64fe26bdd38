#pragma once

#include <h5slab.hpp>
#include <string>

#include "tools/common/input.hpp"
#include "tools/common/slice_text.hpp"

namespace h5slab::tools {

// The arguments of the subcommands that take FILE DATASET [SLICE].
struct QueryArguments {
  void declare(CommandLine& line);

  // Adds --device and its companions. Call check_device() after parsing.
  void declare_device(CommandLine& line);
  void check_device() const;

  std::string file;
  std::string dataset;
  std::string slice;
  bool device = false;
  InputOptions input;
};

// The dataset that they name, opened and selected.
struct Query {
  explicit Query(const QueryArguments& arguments)
      : Query(arguments, arguments.input.open(arguments.file)) {}
  Query(const QueryArguments& arguments, const File& file);

  [[nodiscard]] Read read_as(const Type& type) const {
    return {.memory_type = &type, .file_space = &space, .options = &options};
  }

  Dataset dataset;
  Space space;
  std::vector<h5slab_axis> axes;
  Extents result_shape;
  h5slab_read_options options;
};

// Returns text such as "/events[:100].t: 100", which may be printed as it is. `field` may be empty.
std::string title_of(const QueryArguments& arguments, const std::string& field, const Query& query);

}  // namespace h5slab::tools
