#pragma once

#include <h5slab.hpp>
#include <map>
#include <string>
#include <vector>

#include "tools/common/paths.hpp"

namespace h5slab::tools {

// The names of objects that are known only by their address. A file is walked on first need.
class Catalog {
 public:
  // The first path in order of name; empty if no link leads to it. `inside` is any object of the
  // file.
  const std::string& path_of(const Object& inside, std::uint64_t address);
  const std::string& path_of(const Object& object) {
    return path_of(object, object.info().address);
  }

  // The committed types that datasets use and no link leads to, in order of first use.
  const std::vector<Type>& unnamed_types(const Object& inside);

 private:
  struct Names {
    std::map<std::uint64_t, std::string> paths;
    std::vector<Type> unnamed_types;
  };

  Names& names_in(const Object& inside);

  std::map<std::pair<std::uint64_t, std::uint64_t>, Names> files_;
};

// What a reference leads to; none if it is null. `is_dangling` is set if its target is gone.
std::optional<Referent> try_to_follow(const Object& origin, const Type& type,
                                      std::string_view element, bool* is_dangling = nullptr);

}  // namespace h5slab::tools
