// Takes a file's turn for one step of a longer job. No step may run inside another.
#pragma once

#include "file/access.hpp"

namespace slab {

// Runs `action` in the file's turn, and names the object in its failures.
template <class Action>
auto in_turn_for(Purpose purpose, const Object& object, const Action& action) {
  const FileAccess access(object, purpose);
  return in_context([&] { return object.name_in_messages(); }, action);
}

// The action may parse anything in the file.
template <class Action>
auto examining(const Object& object, const Action& action) {
  return in_turn_for(Purpose::read, object, action);
}

// The action may parse only this object.
template <class Action>
auto inspecting(const Object& object, const Action& action) {
  return in_turn_for(Purpose::read_object, object, action);
}

template <class Action>
auto inquiring(const Object& object, const Action& action) {
  return in_turn_for(Purpose::inquire, object, action);
}

template <class Action>
auto changing(const Object& object, const Action& action) {
  return in_turn_for(Purpose::write, object, action);
}

inline ObjectKind kind_of(const Object& object) {
  return inspecting(object, [&] { return object.header().kind(); });
}

// Does what Object::find does.
inline std::optional<Object> look_up(const Object& group, std::string_view path) {
  const FileAccess access(group, Purpose::inquire);
  return group.find(path);
}

}  // namespace slab
