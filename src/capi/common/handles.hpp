// What the opaque handles hold.
#pragma once

#include <h5slab.h>

#include <optional>
#include <vector>

#include "base/lazy.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "format/group/link_message.hpp"
#include "types/native_type.hpp"
#include "values/batch_reader.hpp"
#include "values/device_release.hpp"

namespace slab {
class Keeper;
class Table;
}  // namespace slab

struct h5slab_file {
  std::shared_ptr<const slab::File> file;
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

struct h5slab_object {
  slab::Object object;
  slab::Lazy<std::string> comment{};
  slab::Lazy<std::shared_ptr<const slab::Keeper>> keeper{};
};

struct h5slab_list {
  std::vector<slab::Link> entries;  // Attributes have only a name and a creation order.
  bool holds_links = true;
};

struct h5slab_dataset {
  slab::Dataset dataset;
  slab::Lazy<slab::TypePtr> native_type{};
  slab::Lazy<std::vector<slab::VirtualMapping>> mappings{};

  [[nodiscard]] const slab::TypePtr& own_native_type() const {
    return native_type.get([this] { return slab::native_type(dataset.header().type); });
  }
};

struct h5slab_attribute {
  h5slab_dataset contents;
  std::string name{};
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
