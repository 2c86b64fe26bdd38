// H5Zregister lets a program put a function of its own under any filter's number from 256 on, at
// any time. We decode such a filter only while its function is that of a plugin for that number.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codec/codec.hpp"
#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

// PluginDecoders remembers the functions with which libhdf5 would undo a dataset's plugin filters.
class PluginDecoders {
 public:
  // Returns nothing if libhdf5 lacks one of the filters, or might give other bytes than we do.
  static std::optional<PluginDecoders> find(const Api& api, std::span<const Filter> filters);

  // Returns whether libhdf5 still uses the same functions.
  [[nodiscard]] bool are_in_force(const Api& api) const;

 private:
  struct Decoder {
    int id;
    AnyFunction function;
  };

  std::vector<Decoder> decoders_;
};

}  // namespace slab::hdf5
