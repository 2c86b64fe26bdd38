// Valid data that we do not decode ourselves, which libhdf5/ reads for us. Each call takes one lock
// for the whole process, and fails as "unsupported" if the module cannot be loaded.
#pragma once

#include <memory>

#include "engine/object.hpp"
#include "format/dataset_header.hpp"

namespace slab {

// Undoes any one filter that libhdf5 has, or finds in HDF5_PLUGIN_PATH.
extern const Codec kFallbackCodec;

class VirtualReader {
 public:
  VirtualReader() = default;
  VirtualReader(const VirtualReader&) = delete;
  VirtualReader& operator=(const VirtualReader&) = delete;
  virtual ~VirtualReader() = default;

  // As far as the sources reach now.
  virtual Shape shape() = 0;

  // Reads the box of `count` elements at `start`, in the file's type, into `out`. That is an array
  // of `out_shape`, in which the box lies at `out_start`.
  virtual void read(Coordinates start, Coordinates count, Coordinates out_shape,
                    Coordinates out_start, Byte* out) = 0;
};

// Borrows the header.
std::unique_ptr<VirtualReader> open_virtual_dataset(const Object& object,
                                                    const DatasetHeader& header);

}  // namespace slab
