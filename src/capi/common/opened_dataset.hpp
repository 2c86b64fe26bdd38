#pragma once

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "types/native_type.hpp"

namespace slab {

// It is a base, so that it outlives the access that borrows its dataset.
struct DatasetForCall {
  h5slab_dataset::Pointer in_handle;
};

// A handle's dataset for the length of one call, and what the caller's arguments mean for it, given
// that each may be NULL.
class OpenedDataset : public DatasetForCall, public DatasetAccess {
 public:
  explicit OpenedDataset(const h5slab_dataset* handle, Chunks chunks = Chunks::anywhere)
      : DatasetForCall{required(handle, "the dataset")->now()},
        DatasetAccess(in_handle->value, chunks) {}

  [[nodiscard]] TypePtr type_or_native(const h5slab_type* given) const {
    if (given != nullptr) return given->type;
    const TypePtr& type = (*this)->header().type;
    // An attribute may have been replaced.
    return type == in_handle->value.header().type ? in_handle->own_native_type()
                                                  : native_type(type);
  }

  [[nodiscard]] const Space& space_or_whole(const h5slab_space* given,
                                            std::optional<Space>& whole) const {
    return given != nullptr ? given->space : whole.emplace((*this)->header().extent);
  }
};

}  // namespace slab
