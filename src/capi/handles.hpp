// What the opaque handles hold.
#pragma once

#include <h5slab.h>

#include <optional>
#include <vector>

#include "base/lazy.hpp"
#include "engine/batch_reader.hpp"
#include "format/link_message.hpp"

struct h5slab_file {
  std::shared_ptr<const slab::File> file;
};

struct h5slab_type {
  slab::TypePtr type;
  slab::Address committed_address = slab::kNoAddress;
  slab::Lazy<std::string> description{};
  slab::Lazy<std::vector<h5slab_type>> field_types{};
};

struct h5slab_space {
  slab::Space space;
};

struct h5slab_object {
  slab::Object object;
};

struct h5slab_list {
  std::vector<slab::Link> entries;  // Attributes have only a name and a creation order.
  bool holds_links = true;
};

struct h5slab_dataset {
  slab::Dataset dataset;
  slab::Lazy<slab::TypePtr> native_type{};

  [[nodiscard]] const slab::TypePtr& own_native_type() const {
    return native_type.get([this] { return slab::native_type(dataset.header().type); });
  }
};

struct h5slab_attribute {
  h5slab_dataset contents;
};

struct h5slab_values {
  std::shared_ptr<const slab::Column> column;
  h5slab_type type{column != nullptr ? column->type : nullptr};

  [[nodiscard]] const slab::Column& in_host_memory() const {
    if (column->on_device) {
      slab::fail(slab::Cause::bad_argument, "expected values in host memory, found them on a GPU");
    }
    return *column;
  }
};

struct h5slab_batches {
  slab::BatchReader reader;
  h5slab_values values{};  // Of the latest batch.
};
