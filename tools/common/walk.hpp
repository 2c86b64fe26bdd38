#pragma once

#include <array>
#include <functional>
#include <h5slab.hpp>
#include <map>
#include <string>

namespace h5slab::tools {

using ObjectId = std::array<std::uint64_t, 3>;
ObjectId id_of(const h5slab_object_info& info);

std::string join_path(const std::string& group, const std::string& name);

// With a slash at its start, and none at its end or twice in a row.
std::string absolute_path(std::string_view path);

// "group", "dataset" or "datatype".
const char* kind_name(h5slab_object_kind kind);

// Groups are walked by recursion. Throws if `depth` is more than a stack can take.
void check_depth(std::size_t depth);

// None if a link on the way dangles, or the links form a loop.
std::optional<Object> open_unless_dangling(const Object& group, const std::string& path);

// None too if a link may not or cannot be followed.
std::optional<Object> try_to_open(const Object& group, const std::string& path);

// A link that a walk has come to. The start counts as a hard link with no name.
struct Visit {
  const std::string& path;
  const Entry& link;
  const Object* parent = nullptr;           // Null at the start.
  const Object* object = nullptr;           // Null unless the link is hard.
  h5slab_object_info info{};                // Of the object.
  const std::string* first_path = nullptr;  // If the object has been visited before.

  [[nodiscard]] bool is_new() const { return object != nullptr && first_path == nullptr; }
  [[nodiscard]] bool is_new(h5slab_object_kind kind) const { return is_new() && info.kind == kind; }
};

// Goes depth first along hard links, and enters each group once.
struct Walk {
  std::function<void(const Visit&)> visit;

  // Gets each failure, those of `visit` too, and the walk goes on. By default the first is thrown.
  std::function<void(const std::string& path, const Error&)> fail{};

  h5slab_order order = H5SLAB_BY_NAME;
  bool is_descending = false;
  bool is_recursive = true;
  std::map<ObjectId, std::string> first_paths{};

  void run(const Object& start, const std::string& path = "/");

  // Visits the links of a group, but not the group.
  void enter(const Object& group, const std::string& path);

  std::size_t depth = 0;
};

// For Walk::fail, where damage is reported elsewhere or does not matter.
inline void ignore_failure(const std::string& /*path*/, const Error& /*error*/) {}

}  // namespace h5slab::tools
