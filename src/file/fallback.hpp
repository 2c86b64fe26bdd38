// libhdf5/ implements these, to read valid data that we do not decode. Each call takes one lock
// for the whole process, and fails as "unsupported" if the module cannot be loaded.
#pragma once

#include <memory>
#include <vector>

#include "file/object.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {

// This codec undoes any one filter that libhdf5 has, or finds a plugin for.
extern const Codec kFallbackCodec;

// Holds a regular selection in a virtual dataset, and its place in an array that is to receive it.
struct VirtualBox {
  Shape start;
  Shape stride;
  Shape count;
  Shape out_shape;
  Shape out_start;
};

// Reads one virtual dataset. It is safe for many threads.
class VirtualReader {
 public:
  VirtualReader() = default;
  VirtualReader(const VirtualReader&) = delete;
  VirtualReader& operator=(const VirtualReader&) = delete;
  virtual ~VirtualReader() = default;

  // Returns the shape, as far as the sources reach now.
  virtual Shape shape() = 0;

  // Returns the files that it has read from. It keeps them open, whatever becomes of their names.
  virtual std::vector<std::shared_ptr<const File>> open_files() { return {}; }

  // The elements come in the file's type.
  virtual void read(const VirtualBox& box, Byte* out) = 0;
};

std::unique_ptr<VirtualReader> open_virtual_dataset(const Object& object,
                                                    const DatasetHeader& header);

}  // namespace slab
