// libhdf5 does two jobs for the reader: it undoes the filters that we have no codec for, and it
// reads virtual datasets.

#include "file/fallback.hpp"

#include "libhdf5/filter_capsule.hpp"
#include "libhdf5/virtual_source_files.hpp"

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

class LockedVirtualReader final : public VirtualReader {
 public:
  // NOLINTNEXTLINE(modernize-pass-by-value): most of a header has nothing to move.
  LockedVirtualReader(const Object& object, const DatasetHeader& header)
      : object_(object), header_(header) {}

  ~LockedVirtualReader() override {
    if (reader_ == nullptr) return;
    const Libhdf5Lock lock;
    reader_.reset();
  }

  std::vector<std::shared_ptr<const File>> open_files() override {
    const Libhdf5Lock lock;
    std::vector<std::shared_ptr<const File>> files;
    if (!files_) return files;
    for (const auto& [id, guard] : files_->guards()) files.push_back(guard->file());
    return files;
  }

  Shape shape() override {
    Shape found;
    with_reader([&] { found = reader_->shape(); });
    if (found.size() != header_.extent.shape.size()) {
      fail(Cause::corrupt, "libhdf5 finds the shape {}, of another rank", to_text(found));
    }
    return found;
  }

  void read(const VirtualBox& box, Byte* out) override {
    if (header_.type->has_variable_part()) {
      fail(Cause::unsupported, "virtual datasets of variable-length data are not supported");
    }
    with_reader([&] {
      files_->vet_raw_data_again();
      reader_->read(box, out);
    });
  }

 private:
  // After a failure it starts afresh, since libhdf5 may remember a source as missing.
  void with_reader(FunctionRef<void()> action) {
    const Libhdf5Lock libhdf5;
    try {
      if (reader_ == nullptr) {
        files_.emplace(object_, header_);
        reader_ = open(libhdf5, object_, header_);
      }
      action();
      check_new_sources(libhdf5);
    } catch (...) {
      reader_.reset();
      if (files_) check_new_sources(libhdf5);  // They may tell a better cause.
      throw;
    }
  }

  std::unique_ptr<VirtualReader> open(const Libhdf5Lock& libhdf5, const Object& object,
                                      const DatasetHeader& header) {
    return libhdf5->open_dataset(*files_, object.file->absolute_path(), object.address,
                                 header.type->size);
  }

  void check_new_sources(const Libhdf5Lock& libhdf5) {
    for (std::vector<Dataset> sources; !(sources = files_->take_new_sources()).empty();) {
      for (const Dataset& source : sources) {
        in_context(
            [&] { return "source " + source.name_in_messages(); },
            [&] {
              open(libhdf5, source.object(), source.header());
              for (const Filter& filter : source.header().pipeline.filters()) {
                if (libhdf5->has_filter(filter.id)) continue;
                in_context(
                    [&] { return fmt::format("{} (number {})", to_text(filter), filter.id); },
                    fail_without_plugin);
              }
            });
      }
    }
  }

  Object object_;
  DatasetHeader header_;
  std::optional<VirtualSourceFiles> files_;
  std::unique_ptr<VirtualReader> reader_;
};

}  // namespace

constinit const Codec kFallbackCodec{.encoded_bound = compressor_bound,
                                     .decode = decode_in_libhdf5};

std::unique_ptr<VirtualReader> open_virtual_dataset(const Object& object,
                                                    const DatasetHeader& header) {
  return std::make_unique<LockedVirtualReader>(object, header);
}

}  // namespace slab
