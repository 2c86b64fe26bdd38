// Lists what an object's header holds, in a defined order.
#pragma once

#include <vector>

#include "format/dataset/attribute.hpp"
#include "format/group/link_message.hpp"

namespace slab {

// The values are those of h5slab_order. Where creation was not tracked, the names decide.
enum class ListOrder : std::uint8_t { by_name, by_creation };

std::vector<Link> list_links(const ObjectHeader& group, ListOrder order);
std::vector<AttributeName> list_attributes(const ObjectHeader& object, ListOrder order);

}  // namespace slab
