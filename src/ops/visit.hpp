// Visits every link below an object, depth first.
#pragma once

#include <functional>
#include <string>

#include "base/function_ref.hpp"
#include "file/object.hpp"
#include "ops/listing.hpp"

namespace slab {

// Identifies an object, however it was reached.
struct ObjectId {
  FileId file;
  Address address;

  auto operator<=>(const ObjectId&) const = default;
};

// Takes the file's turn, so the caller must not hold it for writing.
ObjectId id_of(const Object& object);

// Appends a name to a group's path, which may be empty.
std::string child_path(const std::string& group, std::string_view name);

// A link that a visit has come to. The start counts as a hard link with no name and no parent.
struct Visit {
  const std::string& path;
  const Link& link;
  const Object* parent = nullptr;

  // These describe the link's target, and are set only if the link is hard.
  const Object* object = nullptr;
  ObjectKind kind{};
  std::uint32_t link_count = 0;
  const std::string* first_path = nullptr;  // It is null unless the object was visited before.

  [[nodiscard]] bool is_new() const { return object != nullptr && first_path == nullptr; }
};

// The values are those of h5slab_visit_next.
enum class VisitNext : std::uint8_t { go_on, stop, skip, enter };

struct VisitOptions {
  std::string path{};  // The start goes by this path, and the others follow from it.
  ListOrder order = ListOrder::by_name;
  bool is_descending = false;

  // Whether each link is opened by its name, which shows that its path leads to it. Going straight
  // to the listed address takes half the time.
  bool opens_by_name = true;

  // Gets each failure to open an object or to list a group, and returns whether to go on. Without
  // it, the first failure is thrown.
  std::function<bool(const std::string& path, const Error&)> on_failure{};
};

// Does what h5slab_object_visit documents. It holds no FileAccess while a callback runs, and what a
// callback throws passes through.
void visit_objects(const Object& start, const VisitOptions& options,
                   FunctionRef<VisitNext(const Visit&)> visit);

}  // namespace slab
