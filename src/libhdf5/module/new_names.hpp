#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "format/block.hpp"

namespace slab {

// An editor has seen every name that was given to the links and attributes of an object that it
// made. A bit for each hash of those tells of most others that they are free, without a search.
class NewNames {
 public:
  void note_new_object(Address object, bool is_group) { are_groups_[object] = is_group; }
  void forget(Address object) { are_groups_.erase(object); }

  void note_name(Address object, std::string_view name) {
    if (are_groups_.contains(object)) bits_[place_of(object, name)] = true;
  }

  // Both return false if it takes a search to tell.
  [[nodiscard]] bool surely_lacks_link(Address group, std::string_view name) const {
    const auto found = are_groups_.find(group);
    return found != are_groups_.end() && found->second && !bits_[place_of(group, name)];
  }
  [[nodiscard]] bool surely_lacks_attribute(Address object, std::string_view name) const {
    return are_groups_.contains(object) && !bits_[place_of(object, name)];
  }

 private:
  static constexpr std::size_t kBitCount = 1 << 19;

  static std::size_t place_of(Address object, std::string_view name) {
    return (std::hash<std::string_view>()(name) + object) % kBitCount;
  }

  std::unordered_map<Address, bool> are_groups_;
  std::vector<bool> bits_ = std::vector<bool>(kBitCount);
};

}  // namespace slab
