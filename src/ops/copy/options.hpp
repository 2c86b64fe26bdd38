#pragma once

#include <functional>
#include <optional>
#include <string>

#include "file/dataset.hpp"
#include "read/read.hpp"
#include "write/session/editor.hpp"

namespace slab {

// The values are those of h5slab_copy_references.
enum class CopyReferences : std::uint8_t { redirect, as_libhdf5, expand };

// The fields mean what they do in h5slab_copy_options. Each callback may be empty, and may throw.
struct CopyOptions {
  WorkOptions work;
  bool is_shallow = false;
  bool without_attributes = false;
  bool expands_soft_links = false;
  bool expands_external_links = false;
  CopyReferences references = CopyReferences::redirect;

  // It returns none for a dataset that keeps its storage. Otherwise the layout, the chunk shape and
  // the filters of its result count.
  std::function<std::optional<DatasetSpec>(const Dataset&)> choose_storage{};
  std::function<void(const Object& source, const std::string& text)> on_warning{};
  std::function<void(const Object& source, const Object& copy)> on_copied{};
};

}  // namespace slab
