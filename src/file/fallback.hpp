// Valid data that we do not decode ourselves, which libhdf5/ reads for us. Each call takes one lock
// for the whole process, and fails as "unsupported" if the module cannot be loaded.
#pragma once

#include <memory>
#include <vector>

#include "file/object.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {

// Undoes any one filter that libhdf5 has, or finds in HDF5_PLUGIN_PATH.
extern const Codec kFallbackCodec;

// A regular selection in a virtual dataset, and an array with room for the stretch around it.
struct VirtualBox {
  Shape start;
  Shape stride;
  Shape count;
  Shape out_shape;
  Shape out_start;
};

// Safe for many threads.
class VirtualReader {
 public:
  VirtualReader() = default;
  VirtualReader(const VirtualReader&) = delete;
  VirtualReader& operator=(const VirtualReader&) = delete;
  virtual ~VirtualReader() = default;

  // As far as the sources reach now.
  virtual Shape shape() = 0;

  // Those that it has read from. It keeps them open, whatever becomes of their names.
  virtual std::vector<std::shared_ptr<const File>> open_files() { return {}; }

  // In the file's type.
  virtual void read(const VirtualBox& box, Byte* out) = 0;
};

std::unique_ptr<VirtualReader> open_virtual_dataset(const Object& object,
                                                    const DatasetHeader& header);

}  // namespace slab
