// This is the module's entry point, and its side of the interface in libhdf5/module.hpp.

#include <algorithm>

#include "libhdf5/module/file_editor.hpp"
#include "libhdf5/module/filter_provider.hpp"
#include "libhdf5/module/to_libhdf5.hpp"

namespace slab {
namespace {

// The capture filter copies what reaches it here, and cuts this to that size.
constinit MutableBytes captured;

std::size_t capture(unsigned /*flags*/, std::size_t /*parameter_count*/,
                    const unsigned* /*parameters*/, std::size_t nbytes, std::size_t* /*capacity*/,
                    void** buffer) {
  captured = captured.first(std::min(nbytes, captured.size()));
  std::copy_n(static_cast<const Byte*>(*buffer), captured.size(), captured.begin());
  return 1;
}

std::array<unsigned, 3> loaded_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return {major, minor, release};
}

class Module final : public Libhdf5 {
 public:
  [[nodiscard]] std::array<unsigned, 3> version() const override { return loaded_version(); }

  bool has_plugin(std::uint16_t id) override {
    const QuietErrors quiet;
    return provide_plugin(id);
  }

  Bytes open_capsule(Bytes capsule, MutableBytes out) override {
    const QuietErrors quiet;
    static constexpr H5Z_class2_t kCapture{H5Z_CLASS_T_VERS, kCaptureFilterId, 0,       1,
                                           "h5slab capture", nullptr,          nullptr, capture};
    checked(H5Zregister(&kCapture));
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    checked(H5Pset_fapl_core(access, 1, false));
    checked(H5Pset_file_image(access, const_cast<Byte*>(capsule.data()), capsule.size()));
    const Id file(
        H5Fopen("/dev/null/h5slab capsule", H5F_ACC_RDONLY, access));  // It must not exist.
    const Id dataset(H5Dopen2(file, "x", H5P_DEFAULT));
    Byte passed_on = 0;
    captured = out;
    const herr_t status =
        H5Dread(dataset, H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, &passed_on);
    const Bytes result = std::exchange(captured, {});
    checked(status);
    return result;
  }

  std::unique_ptr<Editor> open_editor(std::shared_ptr<FileSink> file,
                                      const EditorOptions& options) override {
    return make_file_editor(std::move(file), options);
  }
};

}  // namespace
}  // namespace slab

extern "C" [[gnu::visibility("default")]] slab::Libhdf5* h5slab_libhdf5_module(
    const slab::ModuleHost& host) {
  using namespace slab;
  if (std::string_view(host.version) != H5SLAB_VERSION_TEXT) {
    fail(Cause::unsupported, "h5slab {} found the libhdf5 module of {}", host.version,
         H5SLAB_VERSION_TEXT);
  }
  const auto [major, minor, release] = loaded_version();
  if (major != H5_VERS_MAJOR || minor != H5_VERS_MINOR) {
    fail(Cause::unsupported, "h5slab was built for libhdf5 {}.{}, and found {}.{}.{}",
         H5_VERS_MAJOR, H5_VERS_MINOR, major, minor, release);
  }
  module_host = host;
  return new Module;
}
