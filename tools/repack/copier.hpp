#pragma once

#include <map>

#include "tools/common/catalog.hpp"
#include "tools/common/input.hpp"
#include "tools/common/tiles.hpp"
#include "tools/repack/rules.hpp"

namespace h5slab::tools {

struct RepackOptions {
  Rules rules;
  TileSizes tile_sizes;
  InputOptions input;
  bool is_verbose = false;
};

// Copies all of one file into an empty one. First come the objects and links, in their order of
// creation, and then the attributes and the data, whose references can by then lead anywhere.
class Copier {
 public:
  // It borrows its arguments.
  Copier(const RepackOptions& options, const File& input, const File& output, Printer& out);

  void run();

 private:
  struct Copy {
    Object from;
    Object to;
  };

  void copy_link(const Visit& visit);
  const Object& copy_of(const Object& source);
  const Object& create(const Object& source, const Object& group, const std::string& name);
  Object create_dataset(const Object& source, const Object& group, const std::string& name);
  Type type_for(const Type& stored);
  void fill_in(const Copy& copy);
  Values translated(const Object& origin, const Values& values);
  void translate_in_place(const Object& origin, const Type& type, std::uint8_t* element);
  void tell(const Copy& copy);
  void warn(const Object& source, const std::string& text);

  const RepackOptions& options_;
  const File& input_;
  Printer& out_;
  Object root_;
  Catalog catalog_;
  std::map<std::string, ObjectId> named_;  // What the paths in the rules lead to.
  std::map<std::uint64_t, Copy> copies_;   // By address in the input.
  std::vector<const Copy*> order_;
  std::vector<std::string> temporary_names_;  // Of links in the root to what was needed early.
  std::vector<std::uint64_t> under_way_;
  std::string last_warning_;
};

// The elements of `from` into `to`, which is new and of the same type and shape. `translate` gets
// those that hold references.
void copy_elements(const Dataset& from, const Dataset& to, const RepackOptions& options,
                   const std::function<Values(const Values&)>& translate);

}  // namespace h5slab::tools
