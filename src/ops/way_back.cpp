#include "ops/way_back.hpp"

#include "ops/paths.hpp"

namespace slab {
namespace {

std::string path_by_search(const Object& object) try {
  return find_path_of(object).value_or("");
} catch (const Error&) {
  return {};  // Its commit is past reading.
}

// The object's path may also start at the root of another file, by which it was reached.
bool leads_to(const File& top, const Object& object) try {
  if (top.pin() == nullptr || object.path.empty()) return false;  // Only then can links change.
  const std::optional<Object> found = Object::root(top.shared_from_this()).find(object.path);
  return found && found->address == object.address &&
         found->file->container().source().id() == object.file->container().source().id();
} catch (const Error&) {
  return false;
}

}  // namespace

WayBack::WayBack(const Object& object, const File& top)
    : like_(object), name_(object.name_in_messages()), path_(object.path) {
  const File& file = *std::exchange(like_.file, nullptr);
  if (&file != &top && !leads_to(top, object)) {
    other_file_ = file.is_remote() ? file.url() : file.absolute_path().string();
    if (!object.hard_path.empty()) path_ = object.hard_path;
  }
  if (!path_.empty()) return;
  // Only our own writers delete an object beside a reader, and give its address to another.
  if (file.pin() != nullptr) {
    path_ = path_by_search(object);
  } else {
    file_with_same_address_ = file.container().source().id();
  }
}

WayBack::WayBack(const Dataset& dataset, const File& top) : WayBack(dataset.object(), top) {
  type_ = dataset.header().type;
  attribute_ = dataset.attribute_name();
}

std::optional<Object> WayBack::find(const std::shared_ptr<const File>& top) const {
  Object found = like_;
  found.file = other_file_.empty() ? top : top->open_other(other_file_);
  if (path_.empty()) {
    const bool is_there = found.file->pin() == nullptr &&
                          file_with_same_address_ == found.file->container().source().id();
    return is_there ? std::optional(found) : std::nullopt;
  }
  std::optional<Object> at_path = found.find(path_);
  if (!at_path || other_file_.empty()) return at_path;
  if (at_path->hard_path.empty()) at_path->hard_path = path_;
  at_path->path = like_.path;
  return at_path;
}

Object WayBack::object_in(const std::shared_ptr<const File>& top) const {
  std::optional<Object> found = find(top);
  if (!found) fail_as("deleted or moved");
  return *std::move(found);
}

Dataset WayBack::dataset_in(const std::shared_ptr<const File>& top) const {
  Object object = object_in(top);
  if (attribute_) {
    if (!object.has_attribute(*attribute_))
      fail_as("stripped of its attribute " + quote(*attribute_));
    return Dataset::attribute(object, *attribute_);
  }
  if (object.header().kind() != ObjectKind::dataset) fail_as("replaced by another kind of object");
  Dataset dataset(std::move(object));
  // Its user has made buffers and conversions for the old one.
  if (*dataset.header().type != *type_) fail_as("replaced by a dataset of another type");
  return dataset;
}

void WayBack::fail_as(std::string_view what_became_of_it) const {
  fail(Cause::stale, "{}: it was {} before the file was refreshed", name_, what_became_of_it);
}

}  // namespace slab
