// Opening what the arguments name.
#pragma once

#include <h5slab.hpp>
#include <string>

#include "tools/common/command_line.hpp"

namespace h5slab::tools {

// The options of every subcommand that reads a file.
struct InputOptions {
  void declare(CommandLine& line);

  [[nodiscard]] File open(const std::string& path) const { return File(path, &file); }

  h5slab_file_options file = defaults<h5slab_file_options>();
  h5slab_read_options read = defaults<h5slab_read_options>();
};

// Adds --memory, and sets `nbytes` to its default.
void declare_memory_option(CommandLine& line, std::size_t& nbytes);

// If there is nothing at the path, the error suggests a name that is close.
Object open_object(const File& file, const std::string& path);
Dataset open_dataset(const File& file, const std::string& path);

// The link at the end of a path, which is not followed. None for the root.
std::optional<Entry> find_link(const File& file, const std::string& path);

// For the end of a message: asks whether the candidate closest to `typed` was meant. Empty if none
// is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates);

}  // namespace h5slab::tools
