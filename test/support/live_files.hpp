// Readers beside a writer, which for most tests may be in the same process.
#pragma once

#include "capi/common/handles.hpp"
#include "support/file_model.hpp"

namespace test {

// Opens the file as another process would, even if this one is writing it.
inline h5slab::File open_as_stranger(const std::string& path,
                                     const slab::FileOptions& options = {}) {
  try {
    return h5slab::File(new h5slab_file(slab::File::open_committed(path, options)));
  } catch (const slab::Error& error) {
    throw h5slab::Error(static_cast<h5slab_status>(error.cause()), error.what());
  }
}

inline h5slab::File open_with_swmr(const std::string& path, std::uint64_t kept_nbytes = 0) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.swmr = 1;
  options.max_kept_nbytes = kept_nbytes;
  return h5slab::File(path, &options);
}

// It leaves out the syncs, which would only slow a test.
inline h5slab::File open_hasty_writer(const std::string& path,
                                      h5slab_mode mode = H5SLAB_MODE_UPDATE_OR_CREATE) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.durability = H5SLAB_DURABILITY_PROCESS;
  return {path, mode, options};
}

inline void change_and_commit(FileModel& model, const h5slab::File& file, std::uint64_t changes) {
  for (; changes > 0; --changes) model.change(file);
  file.commit();
  model.commit();
}

// Reads the reader's bytes with nothing cached. Returns none if it is stale.
inline std::optional<Contents> uncached_contents(const h5slab::File& reader) try {
  const std::vector<std::byte> image = reader.image();
  return contents_by_us(h5slab::File::open_memory(image));
} catch (const h5slab::Error& error) {
  if (error.status() != H5SLAB_ERROR_STALE) throw;
  return std::nullopt;
}

}  // namespace test
