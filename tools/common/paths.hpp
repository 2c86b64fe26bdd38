// Paths, links and the identity of objects, for the commands that visit a file.
#pragma once

#include <array>
#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

using ObjectId = std::array<std::uint64_t, 3>;
ObjectId id_of(const h5slab_object_info& info);

std::string join_path(const std::string& group, const std::string& name);

// With a slash at its start, and none at its end or twice in a row.
std::string absolute_path(std::string_view path);

// "group", "dataset" or "datatype".
const char* kind_name(h5slab_object_kind kind);

// Some commands follow groups or references by recursion. This throws if `depth` is more than a
// stack can take.
void check_depth(std::size_t depth);

// None if a link on the way dangles, or the links form a loop.
std::optional<Object> open_unless_dangling(const Object& group, const std::string& path);

// None too if a link may not or cannot be followed.
std::optional<Object> try_to_open(const Object& group, const std::string& path);

// For VisitOptions::on_failure, where damage is reported elsewhere or does not matter.
inline void ignore_failure(const std::string& /*path*/, const Error& /*error*/) {}

}  // namespace h5slab::tools
