#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "file/file.hpp"
#include "format/dataset/dataset_header.hpp"
#include "format/object_header.hpp"

namespace slab {

// Counts the objects that the file's writer has deleted or rolled back. Without one, it returns 0.
std::uint64_t deaths_so_far(const File* file);

// Parses an object's header after following the file's writer as far as that needs. It is valid
// until the next such call.
ObjectHeader current_header(const File& file, Address object);

// Identifies the file that the user opened, from which links, references or sources led elsewhere.
struct OpenedFile {
  FileId id;
  std::filesystem::path path;
};

// An Object is a group, a dataset or a committed type, with the path by which it was reached.
struct Object {
  std::shared_ptr<const File> file;
  Address address;
  std::string path;  // It is empty if the object was reached through a reference.

  // In a file that is being written, the address may since have passed to another object.
  std::uint64_t opened_at = deaths_so_far(file.get());

  // If a soft or an external link was on the way, this path leads to the object within `file`.
  std::string hard_path{};

  // This is null unless the way began in another file.
  std::shared_ptr<const OpenedFile> led_from{};

  static Object root(std::shared_ptr<const File> file);

  // Returns the root of this object's file, or of a file that it points to.
  [[nodiscard]] Object root_of(std::shared_ptr<const File> target) const;

  // Follows `relative_path`, through links of any kind. A leading slash starts at the root.
  [[nodiscard]] Object open(std::string_view relative_path) const;

  // Returns nothing if there is nothing at the path, or if a link on the way leads nowhere.
  [[nodiscard]] std::optional<Object> find(std::string_view relative_path) const;

  [[nodiscard]] ObjectHeader header() const { return {file->container(), address}; }

  // Fails as "not found" if the object is of another kind.
  [[nodiscard]] ObjectHeader header(ObjectKind kind) const;

  // These need only a FileAccess to inquire, as open() and find() do. What has changed since the
  // last flush they learn from libhdf5. Those on links fail as "not found" unless this is a group.
  [[nodiscard]] ObjectSummary summary() const;
  [[nodiscard]] std::optional<Link> link_named(std::string_view name) const;
  [[nodiscard]] std::uint64_t count_links() const;
  [[nodiscard]] bool has_attribute(std::string_view name) const;
  [[nodiscard]] std::uint64_t count_attributes() const;
  [[nodiscard]] std::optional<DatasetHeader> find_attribute(std::string_view name) const;

  // Names the file and the object, for the start of a message.
  [[nodiscard]] std::string name_in_messages() const;
};

}  // namespace slab
