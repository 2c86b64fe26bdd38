// H5Zregister lets a program put a function of its own under any filter's number from 256 on, at
// any time. We decode such a filter only while its function is that of a plugin for that number.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/codec.hpp"
#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

// The functions with which libhdf5 would undo a dataset's filters.
class PluginDecoders {
 public:
  // Nothing if libhdf5 lacks one, or might give other bytes than we do.
  static std::optional<PluginDecoders> find(const Api& api, std::span<const Filter> filters);

  [[nodiscard]] bool are_in_force(const Api& api) const;

 private:
  struct Decoder {
    int id;
    AnyFunction function;
  };

  std::vector<Decoder> decoders_;
};

}  // namespace slab::hdf5
