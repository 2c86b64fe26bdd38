#pragma once

#include <h5slab.hpp>
#include <string>
#include <vector>

namespace h5slab::tools {

// The value of --key, such as "run,t:desc". It may be given several times.
class SortKeys {
 public:
  void add(std::string_view text);

  // The keys' names point into this object.
  [[nodiscard]] std::vector<h5slab_sort_key> get() const;

 private:
  std::vector<std::pair<std::string, bool>> keys_;
};

}  // namespace h5slab::tools
