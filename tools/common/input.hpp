// Opening what the arguments name.
#pragma once

#include <h5slab.hpp>
#include <string>
#include <vector>

#include "tools/common/command_line.hpp"

namespace h5slab::tools {

// How to reach a URL. The environment gives the rest, such as keys.
struct UrlOptions {
  void declare(CommandLine& line);

  std::string endpoint_url;
  std::string profile;
  std::vector<std::string> headers;
  bool anon = false;
  bool requester_pays = false;
  double timeout = 0;
};

// What an argument such as FILE/PATH names.
struct FileAndPath {
  File file;
  std::string file_name;            // Without secrets.
  std::optional<std::string> path;  // None if the whole argument is the file.
};

// The options of every subcommand that reads a file.
struct InputOptions {
  void declare(CommandLine& line);

  [[nodiscard]] File open(const std::string& path) const;

  // Either part may hold the separator, so the file is the longest start that exists.
  [[nodiscard]] FileAndPath open_start_of(const std::string& argument, char separator) const;

  h5slab_file_options file = defaults<h5slab_file_options>();
  h5slab_read_options read = defaults<h5slab_read_options>();
  UrlOptions urls;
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
