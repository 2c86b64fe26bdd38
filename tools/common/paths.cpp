#include "tools/common/paths.hpp"

#include <fmt/core.h>

namespace h5slab::tools {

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

}  // namespace h5slab::tools
