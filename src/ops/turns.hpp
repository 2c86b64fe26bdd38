// Takes a file's turn for one step of a longer job. No step may run inside another.
#pragma once

#include "file/access.hpp"

namespace slab {

// Each runs `action` in the file's turn, and names the object in its failures.
template <class Action>
auto examining(const Object& object, const Action& action) {
  const FileAccess access(object);
  return in_context([&] { return object.name_in_messages(); }, action);
}

template <class Action>
auto changing(const Object& object, const Action& action) {
  const FileAccess access(object, FileAccess::Purpose::write);
  return in_context([&] { return object.name_in_messages(); }, action);
}

inline ObjectKind kind_of(const Object& object) {
  return examining(object, [&] { return object.header().kind(); });
}

inline Dataset open_dataset(const Object& object) {
  const FileAccess access(object);
  return Dataset(object);
}

// Does what Object::find does.
inline std::optional<Object> look_up(const Object& group, std::string_view path) {
  const FileAccess access(group);
  return group.find(path);
}

}  // namespace slab
