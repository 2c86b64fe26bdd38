#include "codec/libraries/libzfp.hpp"

#ifdef H5SLAB_WITH_ZFP

#include <dlfcn.h>
#include <sched.h>

#include <array>
#include <optional>

namespace slab {
namespace {

#ifdef H5SLAB_CARRIES_LIBRARIES
constexpr const char* kLibzfpName = "$ORIGIN/../lib/h5slab/libzfp-h5slab.so";
#else
constexpr const char* kLibzfpName = "libzfp.so.1";
#endif

void* open_keeping_affinity(const char* name) {
  std::array<cpu_set_t, 8> cores{};  // The kernel's mask can be longer than one set.
  const bool is_known = ::sched_getaffinity(0, sizeof cores, cores.data()) == 0;
  void* const library = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (is_known) ::sched_setaffinity(0, sizeof cores, cores.data());
  return library;
}

std::optional<Libzfp> load_libzfp() {
  // A copy that is in scope already, as within a shared c-blosc2, would catch a second copy's calls
  // to itself. So it is the one to use. The name below came with version 1.0.
  void* library = RTLD_DEFAULT;
  if (::dlsym(library, "zfp_field_blocks") == nullptr) {
    library = open_keeping_affinity(kLibzfpName);
    if (library == nullptr) return std::nullopt;
  }
  Libzfp zfp{};
  bool has_all = true;
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    has_all = has_all && function != nullptr;
  };
  find(zfp.stream_open, "stream_open");
  find(zfp.stream_close, "stream_close");
  find(zfp.stream_flush, "stream_flush");
  find(zfp.zfp_stream_open, "zfp_stream_open");
  find(zfp.zfp_stream_close, "zfp_stream_close");
  find(zfp.zfp_stream_set_bit_stream, "zfp_stream_set_bit_stream");
  find(zfp.zfp_stream_set_rate, "zfp_stream_set_rate");
  find(zfp.zfp_stream_set_precision, "zfp_stream_set_precision");
  find(zfp.zfp_stream_set_accuracy, "zfp_stream_set_accuracy");
  find(zfp.zfp_stream_set_params, "zfp_stream_set_params");
  find(zfp.zfp_stream_set_reversible, "zfp_stream_set_reversible");
  find(zfp.zfp_read_header, "zfp_read_header");
  find(zfp.zfp_write_header, "zfp_write_header");
  find(zfp.zfp_compress, "zfp_compress");
  find(zfp.zfp_decompress, "zfp_decompress");
  find(zfp.zfp_field_blocks, "zfp_field_blocks");
  find(zfp.zfp_field_dimensionality, "zfp_field_dimensionality");
  find(zfp.zfp_field_size, "zfp_field_size");
  find(zfp.zfp_type_size, "zfp_type_size");
  return has_all ? std::optional(zfp) : std::nullopt;
}

}  // namespace

const Libzfp* libzfp() {
  static const std::optional<Libzfp> zfp = load_libzfp();
  return zfp ? &*zfp : nullptr;
}

}  // namespace slab

#endif
