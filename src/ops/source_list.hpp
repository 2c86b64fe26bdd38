// Lists the sources of a virtual dataset, with what keeps any from being opened.
#pragma once

#include <optional>
#include <vector>

#include "file/dataset.hpp"
#include "format/dataset/virtual_sources.hpp"

namespace slab {

struct ListedSource {
  VirtualSource source;  // Its names hold no "%b" or "%%" any more.
  std::optional<Error> failure;
};

// h5slab_dataset_find_sources has the contract.
std::vector<ListedSource> list_sources(const Dataset& dataset);

}  // namespace slab
