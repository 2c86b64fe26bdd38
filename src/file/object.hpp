#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "file/file.hpp"
#include "format/object_header.hpp"

namespace slab {

std::uint64_t deaths_so_far(const File* file);

// The file that the user opened, for what its links, references or sources have led to.
struct OpenedFile {
  FileId id;
  std::filesystem::path path;
};

// A group, a dataset or a committed type, and the path by which it was reached.
struct Object {
  std::shared_ptr<const File> file;
  Address address;
  std::string path;  // Empty if it was reached through a reference.

  // In a file that is being written, the address may since have passed to another object.
  std::uint64_t opened_at = deaths_so_far(file.get());

  std::string hard_path{};  // In `file`, if a soft or an external link was on the way.
  std::shared_ptr<const OpenedFile> led_from{};  // Null unless another file was on the way.

  static Object root(std::shared_ptr<const File> file);

  // The root of this object's file, or of a file that it points to.
  [[nodiscard]] Object root_of(std::shared_ptr<const File> target) const;

  // Follows `relative_path`, through links of any kind. A leading slash starts at the root.
  [[nodiscard]] Object open(std::string_view relative_path) const;

  // None if there is nothing at the path, or a link on the way leads nowhere.
  [[nodiscard]] std::optional<Object> find(std::string_view relative_path) const;

  [[nodiscard]] ObjectHeader header() const { return {file->container(), address}; }

  // Fails as "not found" if the object is of another kind.
  [[nodiscard]] ObjectHeader header(ObjectKind kind) const;

  // Names the file and the object, for the start of a message.
  [[nodiscard]] std::string name_in_messages() const;
};

}  // namespace slab
