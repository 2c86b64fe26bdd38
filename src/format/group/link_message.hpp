// Format specification IV.A.2.g, "The Link Message".
#pragma once

#include <optional>
#include <string>

#include "format/block.hpp"

namespace slab {

// The values are those of h5slab_link_kind.
enum class LinkKind : std::uint8_t { hard = 1, soft, external, user_defined };

// A member that is marked with some kinds of link is set only for those.
struct Link {
  std::string name;
  LinkKind kind = LinkKind::hard;
  Address address = kNoAddress;  // hard
  std::string path{};            // soft, external
  std::string file{};            // external
  std::optional<std::int64_t> creation_order{};
  int user_class = 0;  // user_defined
};

Link parse_link(const Block& message);

}  // namespace slab
