#include "query/mask_lookup.hpp"

#include <map>
#include <set>

#include "file/access.hpp"
#include "format/group/group.hpp"
#include "query/validity_masks.hpp"
#include "types/native_type.hpp"

namespace slab {
namespace {

// The paths of hard links, by the addresses that they lead to.
using PathsByAddress = std::multimap<Address, std::string>;

// Returns the links that have validity bits beside them, and those within the groups that these
// lead to.
PathsByAddress search_masked_links(const Object& root) {
  const auto links_at = [&](Address address) {
    const ObjectHeader header(root.file->container(), address);
    return header.kind() == ObjectKind::group ? read_links(header) : std::vector<Link>();
  };
  PathsByAddress found;
  std::set<Address> seen{root.address};
  std::set<Address> masked;
  for (std::vector<std::pair<Address, std::string>> open{{root.address, "/"}}; !open.empty();) {
    const auto [address, prefix] = open.back();
    open.pop_back();
    const std::vector<Link> links = links_at(address);
    std::set<std::string_view> names;
    for (const Link& link : links) names.insert(link.name);
    for (const Link& link : links) {
      if (link.kind != LinkKind::hard) continue;
      const std::string path = prefix + link.name;
      if (seen.insert(link.address).second) open.emplace_back(link.address, path + "/");
      if (!names.contains(link.name + kMasksSuffix)) continue;
      found.emplace(link.address, path);
      if (!masked.insert(link.address).second) continue;
      for (const Link& member : links_at(link.address)) {
        if (member.kind == LinkKind::hard) found.emplace(member.address, path + "/" + member.name);
      }
    }
  }
  return found;
}

// The latest search is kept, or a query of each of a file's objects would take quadratic time.
const PathsByAddress& masked_links(const Object& root) {
  thread_local std::weak_ptr<const File> file;
  thread_local std::uint64_t state;
  thread_local PathsByAddress links;
  const std::uint64_t now = root.file->snapshot().version();
  if (file.lock() != root.file || state != now) {
    links = search_masked_links(root);
    file = root.file;
    state = now;
  }
  return links;
}

struct LinkPlace {
  Object group;
  std::string name;
};

// Returns none unless the path ends with a hard link to the object.
std::optional<LinkPlace> place_at(const std::string& path, const Object& object) {
  const std::size_t name_at = path.rfind('/') + 1;
  if (name_at == 0) return std::nullopt;
  std::optional<Object> group = object.find(path.substr(0, name_at));
  if (!group || group->file != object.file) return std::nullopt;
  std::optional<Link> link;
  try {
    link = group->link_named(std::string_view(path).substr(name_at));
  } catch (const Error& error) {
    if (error.cause() != Cause::not_found) throw;  // Something else has taken the group's place.
  }
  if (!link || link->kind != LinkKind::hard || link->address != object.address) return std::nullopt;
  return LinkPlace{*std::move(group), link->name};
}

// Returns the places of the hard links to the object. Those that no validity bits go by may be left
// out.
std::vector<LinkPlace> places_of(const Object& object) {
  const Object root = object.root_of(object.file);
  if (object.address == root.address) return {};
  if (object.summary().link_count == 1) {
    const auto only = place_at(object.hard_path.empty() ? object.path : object.hard_path, object);
    if (only) return {*only};
  }
  const FileAccess search(object);
  std::vector<LinkPlace> places;
  for (auto [next, end] = masked_links(root).equal_range(object.address); next != end; ++next) {
    if (auto place = place_at(next->second, object)) places.push_back(*std::move(place));
  }
  return places;
}

}  // namespace

std::vector<Object> find_mask_groups(const Object& table) {
  const FileAccess access(table, Purpose::inquire);
  std::vector<Object> mask_groups;
  for (const auto& [group, name] : places_of(table)) {
    if (!group.link_named(name + kMasksSuffix)) continue;  // A failed find() costs more.
    if (auto mask_group = group.find(name + kMasksSuffix))
      mask_groups.push_back(*std::move(mask_group));
  }
  return mask_groups;
}

std::optional<Dataset> find_mask(const std::vector<Object>& mask_groups,
                                 const std::string& column) {
  for (const Object& mask_group : mask_groups) {
    const FileAccess access(mask_group);
    std::optional<Object> found = mask_group.find("./" + column);
    if (!found || found->header().kind() != ObjectKind::dataset) continue;
    Dataset mask(*std::move(found));
    if (*native_type(mask.header().type) == *mask_type()) return mask;
  }
  return std::nullopt;
}

std::optional<Dataset> find_mask_of_member(const Object& dataset) {
  const FileAccess access(dataset, Purpose::inquire);
  for (const auto& [group, name] : places_of(dataset)) {
    if (auto mask = find_mask(find_mask_groups(group), name)) return mask;
  }
  return std::nullopt;
}

}  // namespace slab
