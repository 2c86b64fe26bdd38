#pragma once

#include <optional>
#include <string>

#include "format/group/link_message.hpp"
#include "format/object_header.hpp"
#include "select/space.hpp"

namespace slab {

// A summary holds what is told of every kind of object.
struct ObjectSummary {
  ObjectKind kind = ObjectKind::group;
  std::uint32_t link_count = 0;
  std::int64_t modification_time = 0;
  bool tracks_link_order = false;
  bool tracks_attribute_order = false;
  std::string comment{};
};

// An Inspector answers simple questions about objects whose changes the file's bytes do not show
// yet. Each call fails as "unsupported" if it cannot tell.
class Inspector {
 public:
  Inspector() = default;
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;
  virtual ~Inspector() = default;

  virtual ObjectSummary summarize(Address object) = 0;
  virtual std::optional<Link> find_link(Address group, const std::string& name) = 0;
  virtual std::uint64_t count_links(Address group) = 0;
  virtual bool has_attribute(Address object, const std::string& name) = 0;
  virtual std::uint64_t count_attributes(Address object) = 0;

  // Returns false if there is no such attribute. `room_for` gets its datatype message and its
  // extent, and must refuse it unless its elements are the same in memory as in the file.
  using RoomFor = FunctionRef<MutableBytes(Bytes type_message, const Extent&)>;
  virtual bool fetch_attribute(Address object, const std::string& name, RoomFor room_for) = 0;
};

}  // namespace slab
