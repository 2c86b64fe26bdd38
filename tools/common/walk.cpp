#include "tools/common/walk.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace h5slab::tools {
namespace {

void attempt_step(const Walk& walk, const std::string& path, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (!walk.fail) throw;
    walk.fail(path, error);
  }
}

void visit_object(Walk& walk, Visit visit, const Object& object) {
  visit.object = &object;
  visit.info = object.info();
  const auto [first, is_new] = walk.first_paths.try_emplace(id_of(visit.info), visit.path);
  if (!is_new) visit.first_path = &first->second;
  attempt_step(walk, visit.path, [&] { walk.visit(visit); });
  if (visit.is_new(H5SLAB_OBJECT_GROUP) && (walk.is_recursive || visit.parent == nullptr)) {
    walk.enter(object, visit.path);
  }
}

}  // namespace

ObjectId id_of(const h5slab_object_info& info) {
  return {info.file_id[0], info.file_id[1], info.address};
}

std::string join_path(const std::string& group, const std::string& name) {
  return group.ends_with('/') ? group + name : group + "/" + name;
}

std::string absolute_path(std::string_view path) {
  std::string absolute = "/";
  for (const char c : path) {
    if (c != '/' || absolute.back() != '/') absolute += c;
  }
  if (absolute.size() > 1 && absolute.back() == '/') absolute.pop_back();
  return absolute;
}

const char* kind_name(h5slab_object_kind kind) {
  if (kind == H5SLAB_OBJECT_GROUP) return "group";
  return kind == H5SLAB_OBJECT_DATASET ? "dataset" : "datatype";
}

void check_depth(std::size_t depth) {
  constexpr std::size_t kMaxDepth = 1000;
  if (depth > kMaxDepth) {
    throw Error(H5SLAB_ERROR_LIMIT, fmt::format("groups are nested more than {} deep", kMaxDepth));
  }
}

std::optional<Object> open_unless_dangling(const Object& group, const std::string& path) try {
  return group.open(path);
} catch (const Error& error) {
  switch (error.status()) {
    case H5SLAB_ERROR_NOT_FOUND:
    case H5SLAB_ERROR_NO_FILE:
    case H5SLAB_ERROR_LIMIT: return std::nullopt;
    default: throw;
  }
}

std::optional<Object> try_to_open(const Object& group, const std::string& path) try {
  return open_unless_dangling(group, path);
} catch (const Error& error) {
  if (error.status() != H5SLAB_ERROR_FORBIDDEN && error.status() != H5SLAB_ERROR_UNSUPPORTED) throw;
  return std::nullopt;
}

void Walk::run(const Object& start, const std::string& path) {
  Entry link{};
  link.link_kind = H5SLAB_LINK_HARD;
  attempt_step(*this, path, [&] { visit_object(*this, {path, link}, start); });
}

void Walk::enter(const Object& group, const std::string& path) {
  check_depth(depth);
  std::vector<Entry> links = group.links(order);
  if (is_descending) std::ranges::reverse(links);
  ++depth;
  for (const Entry& link : links) {
    const std::string child = join_path(path, link.name);
    attempt_step(*this, child, [&] {
      if (link.link_kind != H5SLAB_LINK_HARD) return visit({child, link, &group});
      visit_object(*this, {child, link, &group}, group.open(link.name));
    });
  }
  --depth;
}

}  // namespace h5slab::tools
