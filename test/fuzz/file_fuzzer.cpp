// The parser and the engine: the input is a whole file.

#include "capi/common/handles.hpp"
#include "fuzz/explore.hpp"
#include "io/memory_file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t nbytes) {
  const slab::FileOptions options{
      .other_files = slab::OtherFiles::none,
      .limits = {.chunk_nbytes = 16 * slab::kMiB, .expansion_nbytes = 16 * slab::kMiB}};
  test::explore([&] {
    try {
      return h5slab::File(new h5slab_file{std::make_shared<slab::File>(
          "/input", slab::make_memory_file({data, data + nbytes}), options)});
    } catch (const slab::Error& error) {
      throw h5slab::Error(static_cast<h5slab_status>(error.cause()), error.what());
    }
  });
  return 0;
}
