// What the opaque handles hold.
#pragma once

#include <h5slab.h>

#include "base/lazy.hpp"
#include "engine/dataset.hpp"

struct h5slab_file {
  std::shared_ptr<const slab::File> file;
};

struct h5slab_type {
  slab::TypePtr type;
  slab::Lazy<std::string> description{};
};

struct h5slab_space {
  slab::Space space;
};

struct h5slab_dataset {
  slab::Dataset dataset;
  slab::Lazy<slab::TypePtr> native_type{};
};
