#include "ops/places.hpp"

#include "format/group/group.hpp"
#include "ops/paths.hpp"
#include "ops/turns.hpp"

namespace slab {

std::vector<Object> groups_above(const Object& object) {
  std::vector<Object> groups;
  std::string path = object.hard_path.empty() ? object.path : object.hard_path;
  while (path.size() > 1 && path.starts_with('/')) {
    path.resize(std::max<std::size_t>(path.rfind('/'), 1));
    // The object may have been moved since it was opened.
    std::optional<Object> group = look_up(object, path);
    if (group && group->file == object.file && kind_of(*group) == ObjectKind::group) {
      groups.push_back(*std::move(group));
    }
  }
  return groups;
}

std::optional<std::string> find_name_of(const Object& object, const Object& near) {
  const auto leads_there = [&](const Link& link) {
    return link.kind == LinkKind::hard && link.address == object.address;
  };
  for (const Object& group : groups_above(near)) {
    if (group.file != object.file) break;
    for (const Link& link : examining(group, [&] { return read_links(group.header()); })) {
      if (leads_there(link)) return link.name;
    }
  }
  const std::optional<std::string> path = find_path_of(object);
  return path ? std::optional(path->substr(path->rfind('/') + 1)) : std::nullopt;
}

std::string first_missing_link(const Object& group, const std::string& path) {
  for (std::size_t end = path.find('/', 1); end != std::string::npos;
       end = path.find('/', end + 1)) {
    if (!look_up(group, path.substr(0, end))) return path.substr(0, end);
  }
  return path;
}

}  // namespace slab
