// What the opaque handles hold.
#pragma once

#include <h5slab.h>

#include <optional>
#include <vector>

#include "base/lazy.hpp"
#include "capi/common/boundary.hpp"
#include "capi/common/following.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "format/group/link_message.hpp"
#include "types/native_type.hpp"
#include "values/batch_reader.hpp"
#include "values/device_release.hpp"

namespace slab {
class Keeper;
class Table;

struct ObjectInHandle {
  ObjectInHandle(Object object, Lineage from)
      : value(std::move(object)), lineage(std::move(from)) {}

  Object value;
  Lineage lineage;
  Lazy<std::string> comment;
};

struct DatasetInHandle {
  DatasetInHandle(Dataset dataset, Lineage from)
      : value(std::move(dataset)), lineage(std::move(from)) {}

  [[nodiscard]] const TypePtr& own_native_type() const {
    return native_type.get([this] { return slab::native_type(value.header().type); });
  }

  Dataset value;
  Lineage lineage;
  Lazy<TypePtr> native_type;
  Lazy<std::vector<VirtualMapping>> mappings;
};

}  // namespace slab

struct h5slab_file {
  explicit h5slab_file(std::shared_ptr<const slab::File> file)
      : open(std::make_shared<slab::OpenFile>(std::move(file))) {}

  [[nodiscard]] std::shared_ptr<const slab::File> now() const { return open->edition()->file; }

  // Passes the file to `find`, and returns what that does as the makings of a new handle.
  template <class Find>
  [[nodiscard]] auto derive(const Find& find) const {
    const auto edition = open->edition();
    const bool is_always_current = edition->file->writer() != nullptr;
    return slab::Derived{find(edition->file),
                         is_always_current ? slab::Lineage() : slab::Lineage{open, edition}};
  }

  std::shared_ptr<slab::OpenFile> open;
};

struct h5slab_type {
  slab::TypePtr type;
  slab::Address committed_address = slab::kNoAddress;
  // If it is that of a dataset, an attribute or a committed type. It keeps no file open.
  struct Origin {
    std::weak_ptr<const slab::File> file;
    std::uint64_t opened_at;
  };
  std::optional<Origin> origin{};
  slab::Lazy<std::string> description{};
  slab::Lazy<std::vector<h5slab_type>> field_types{};
};

struct h5slab_space {
  slab::Space space;
  std::shared_ptr<const slab::StoredSelection> stored{};  // If it came from a reference.
};

struct h5slab_object : slab::Following<slab::ObjectInHandle> {
  using Following::Following;

  // The path and the file's path are lent to the caller, and a refresh must not take them away.
  slab::Lazy<std::pair<std::string, std::string>> paths;
  slab::Lazy<std::shared_ptr<const slab::Keeper>> keeper;
};

struct h5slab_list {
  std::vector<slab::Link> entries;  // Attributes have only a name and a creation order.
  bool holds_links = true;
};

struct h5slab_dataset : slab::Following<slab::DatasetInHandle> {
  using Following::Following;
};

struct h5slab_attribute {
  explicit h5slab_attribute(slab::Derived<slab::Dataset> derived)
      : name(derived.value.attribute_name().value_or("")), contents(std::move(derived)) {}
  h5slab_attribute(slab::Staying tag, const h5slab_attribute& other)
      : name(other.name), contents(tag, other.contents) {}

  std::string name;
  h5slab_dataset contents;
};

struct h5slab_values {
  h5slab_values() = default;
  explicit h5slab_values(std::shared_ptr<const slab::Column> given)
      : column(slab::with_wait_on_release(std::move(given))) {}

  std::shared_ptr<const slab::Column> column;
  h5slab_type type{column != nullptr ? column->type : nullptr};

  [[nodiscard]] const slab::Column& in_host_memory() const {
    if (column->on_device) {
      slab::fail(slab::Cause::bad_argument, "expected values in host memory, found them on a GPU");
    }
    return *column;
  }
};

struct h5slab_table {
  std::shared_ptr<const slab::Table> table;
};

struct h5slab_batches {
  slab::BatchReader reader;
  h5slab_values values{};  // Of the latest batch.
};

namespace slab {

// These two return what a handle stands for now. `name` names it in the error for NULL.
inline Object object_of(const h5slab_object* handle, const char* name = "the object") {
  return required(handle, name)->now()->value;
}

inline std::shared_ptr<const Dataset> dataset_of(const h5slab_dataset* handle,
                                                 const char* name = "the dataset") {
  h5slab_dataset::Pointer state = required(handle, name)->now();
  const Dataset* const dataset = &state->value;
  return {std::move(state), dataset};
}

inline std::shared_ptr<const File> file_of(const h5slab_file* handle) {
  return required(handle, "the file")->now();
}

inline h5slab_type stored_type_of(const Dataset& dataset) {
  return {dataset.header().type,
          dataset.header().committed_type,
          {{dataset.object().file, deaths_so_far(&dataset.file())}}};
}

// It borrows the numbers.
inline h5slab_selection to_selection(const StoredSelection& stored) {
  return {static_cast<h5slab_selection_kind>(stored.kind()), static_cast<int>(stored.rank()),
          stored.numbers().size(), stored.numbers().data()};
}

// The result borrows the link's strings.
inline h5slab_entry to_entry(const Link& link) {
  return {sizeof(h5slab_entry),
          link.name.c_str(),
          link.creation_order.value_or(-1),
          static_cast<h5slab_link_kind>(link.kind),
          link.address != kNoAddress ? link.address : 0,
          link.path.c_str(),
          link.file.c_str(),
          link.user_class};
}

}  // namespace slab
