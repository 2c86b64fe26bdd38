#include "tools/table/sort_keys.hpp"

#include <fmt/core.h>

#include "tools/common/command_line.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {

void SortKeys::add(std::string_view text) {
  for (std::string_view name : split(text, ",")) {
    const std::size_t colon = name.rfind(':');
    const std::string order =
        colon != std::string_view::npos ? lower_case(trim(name.substr(colon + 1))) : "";
    const bool is_descending = order == "desc" || order == "descending";
    if (is_descending || order == "asc" || order == "ascending") name = trim(name.substr(0, colon));
    if (name.empty()) {
      throw UsageError(fmt::format("expected COLUMN or COLUMN:desc, found {}", quote(text)));
    }
    keys_.emplace_back(name, is_descending);
  }
}

std::vector<h5slab_sort_key> SortKeys::get() const {
  std::vector<h5slab_sort_key> keys;
  keys.reserve(keys_.size());
  for (const auto& [name, is_descending] : keys_) {
    keys.push_back({name.c_str(), is_descending ? 1 : 0});
  }
  return keys;
}

}  // namespace h5slab::tools
