#pragma once

#include <variant>

#include "dropin/hdf5_api.hpp"
#include "dropin/verdict.hpp"
#include "file/object.hpp"
#include "io/borrowed_file.hpp"

namespace slab::hdf5 {

// A BorrowedObject is a dataset of libhdf5's, as our parser finds it through libhdf5's descriptor.
// So it lies in the same file whatever became of its name, and has no lock and nothing to close.
struct BorrowedObject {
  // Returns the object, or the reason why its file cannot be read so. It involves no other rank.
  static std::variant<BorrowedObject, Verdict> find(const Api& api, Hid dataset,
                                                    const FileOptions& options);

  std::shared_ptr<const BorrowedFile> bytes;
  Object object;
};

// Returns whether the file has a writer, or the bytes that an unfinished one leaves past the
// recorded end. We would read those, and libhdf5 refuses.
bool is_unsettled(const File& file, std::uint64_t nbytes_on_disk);

}  // namespace slab::hdf5
