#include "file/fallback.hpp"

#include "libhdf5/filter_capsule.hpp"
#include "libhdf5/module.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_without_plugin() {
  fail(Cause::unsupported,
       "no plugin for it was found. `pip install hdf5plugin` has the common ones. Install any "
       "other, "
       "and name its folder in HDF5_PLUGIN_PATH");
}

Bytes decode_in_libhdf5(const Filter& filter, Bytes in, MutableBytes out) {
  const Libhdf5Lock libhdf5;
  if (!libhdf5->has_plugin(filter.id)) fail_without_plugin();
  return libhdf5->open_capsule(make_filter_capsule(filter, in), out);
}

}  // namespace

constinit const Codec kFallbackCodec{.encoded_bound = compressor_bound,
                                     .decode = decode_in_libhdf5};

}  // namespace slab
