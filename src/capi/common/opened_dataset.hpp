#pragma once

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "file/access.hpp"
#include "types/native_type.hpp"

namespace slab {

// A handle's dataset for the length of one call, and what the caller's arguments mean for it, given
// that each may be NULL.
class OpenedDataset : public DatasetAccess {
 public:
  explicit OpenedDataset(const h5slab_dataset* handle, Chunks chunks = Chunks::anywhere)
      : DatasetAccess(required(handle, "the dataset")->dataset, chunks), handle_(*handle) {}

  [[nodiscard]] TypePtr type_or_native(const h5slab_type* given) const {
    if (given != nullptr) return given->type;
    const TypePtr& type = (*this)->header().type;
    // An attribute may have been replaced.
    return type == handle_.dataset.header().type ? handle_.own_native_type() : native_type(type);
  }

  [[nodiscard]] const Space& space_or_whole(const h5slab_space* given,
                                            std::optional<Space>& whole) const {
    return given != nullptr ? given->space : whole.emplace((*this)->header().extent);
  }

 private:
  const h5slab_dataset& handle_;
};

}  // namespace slab
