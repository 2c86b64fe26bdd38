#include "engine/fallback.hpp"

#include "libhdf5/filter_capsule.hpp"
#include "libhdf5/vetted_files.hpp"

namespace slab {
namespace {

Bytes decode_in_libhdf5(const Filter& filter, Bytes in, MutableBytes out) {
  const Libhdf5Lock libhdf5;
  if (!libhdf5->has_filter(filter.id)) {
    fail(Cause::unsupported,
         "no plugin for it was found. Install one (`pip install hdf5plugin` has the common ones), "
         "and name its folder in HDF5_PLUGIN_PATH");
  }
  return libhdf5->open_capsule(make_filter_capsule(filter, in), out);
}

class LockedVirtualReader final : public VirtualReader {
 public:
  LockedVirtualReader(const Object& object, const DatasetHeader& header)
      : header_(header),
        files_(object, header),
        reader_(Libhdf5Lock()->open_dataset(files_, object.file->absolute_path(), object.address,
                                            header.type->size)) {}

  ~LockedVirtualReader() override {
    const Libhdf5Lock lock;
    reader_.reset();
  }

  Shape shape() override {
    const Libhdf5Lock lock;
    const Shape found = reader_->shape();
    if (found.size() != header_.extent.shape.size()) {
      fail(Cause::corrupt, "libhdf5 finds the shape {}, of another rank", to_text(found));
    }
    return found;
  }

  void read(Coordinates start, Coordinates count, Coordinates out_shape, Coordinates out_start,
            Byte* out) override {
    if (header_.type->has_variable_part()) {
      fail(Cause::unsupported, "virtual datasets of variable-length data are not supported");
    }
    const Libhdf5Lock lock;
    reader_->read(start, count, out_shape, out_start, out);
  }

 private:
  const DatasetHeader& header_;
  VettedFiles files_;
  std::unique_ptr<VirtualReader> reader_;
};

}  // namespace

constinit const Codec kFallbackCodec{
    .name = "libhdf5", .encoded_bound = compressor_bound, .decode = decode_in_libhdf5};

std::unique_ptr<VirtualReader> open_virtual_dataset(const Object& object,
                                                    const DatasetHeader& header) {
  return std::make_unique<LockedVirtualReader>(object, header);
}

}  // namespace slab
