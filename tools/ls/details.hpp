#pragma once

#include <map>

#include "tools/common/input.hpp"
#include "tools/render/data_writer.hpp"

namespace h5slab::tools {

struct ListOptions {
  bool is_recursive = false;
  bool has_full_paths = false;
  bool names_files = false;  // The full paths start with the file's name.
  bool is_verbose = false;
  bool shows_data = false;
  bool shows_group_itself = false;
  bool follows_links = false;
  bool refuses_dangling = false;
  DataStyle style;
  InputOptions input;
};

// Writes what follows an object's name in a listing. Each further line starts with its newline.
class ObjectDetails {
 public:
  ObjectDetails(const ListOptions& options, Printer& out) : options_(options), out_(out) {}

  // Returns a text such as "Dataset {3, 4}".
  [[nodiscard]] std::string summary(const Object& object) const;

  // Writes the lines that -v and -d add.
  void write(const Object& object);

  [[nodiscard]] std::string name(std::string_view text) const {
    return listed_name(text, options_.style.escaping.keeps_utf8);
  }

 private:
  void write_attribute(const Object& owner, const std::string& name);
  void write_type(const Object& owner, const Type& type, const char* indent);
  void write_storage(const Dataset& dataset);
  void write_external_files(const Dataset& dataset);
  void write_data(const Dataset& dataset);
  std::size_t file_number(const h5slab_object_info& info);

  const ListOptions& options_;
  Printer& out_;
  Catalog catalog_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> file_numbers_;
};

}  // namespace h5slab::tools
