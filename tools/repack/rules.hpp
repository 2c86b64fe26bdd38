// What -f and -l ask for, and the storage that this gives a dataset.
#pragma once

#include <functional>
#include <h5slab.hpp>
#include <optional>
#include <string>
#include <vector>

namespace h5slab::tools {

class Rules {
 public:
  // Each takes an option's value, such as "a,b:GZIP=4" or "CHUNK=20x10".
  void add_filter(std::string_view text);
  void add_layout(std::string_view text);

  // The objects that rules name, as they were typed.
  [[nodiscard]] std::vector<std::string> named_paths() const;

  // `is_named(path)` tells whether a path leads to this dataset. None means that it stays as it is.
  // `note` gets the reason why a rule cannot be followed.
  [[nodiscard]] std::optional<Storage> storage_for(
      const Dataset& dataset, const std::function<bool(const std::string&)>& is_named,
      std::string& note) const;

  std::uint64_t least_nbytes = 0;  // Filters are not applied to smaller datasets.

 private:
  struct Rule {
    std::vector<std::string> paths;  // Empty for all.
    std::optional<Filter> filter{};  // None for NONE, and for a layout.
    h5slab_layout layout{};
    Extents chunk_shape{};
  };

  static std::vector<const Rule*> applying(const std::vector<Rule>& rules,
                                           const std::function<bool(const std::string&)>& is_named);

  static std::optional<Storage> follow(const std::vector<const Rule*>& filters, const Rule* layout,
                                       const Dataset& dataset, std::string& note);

  std::vector<Rule> filters_;
  std::vector<Rule> layouts_;
};

}  // namespace h5slab::tools
