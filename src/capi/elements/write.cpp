#include "write/write.hpp"

#include "capi/common/changing.hpp"
#include "capi/common/read_settings.hpp"
#include "device/gpus.hpp"
#include "write/append.hpp"
#include "write/device_write.hpp"
#include "write/resize.hpp"

using namespace slab;

namespace {

WorkOptions to_work_options(const h5slab_write_options* given) {
  const h5slab_write_options options = import_struct(given, "the write options");
  require_zero(options.reserved);
  WorkOptions work = work_options(options.threads, options.memory_nbytes, options.progress,
                                  options.progress_context);
  if (options.memory_nbytes == 0) work.memory_nbytes = 256 * kMiB;
  return work;
}

const Space* space_or_null(const h5slab_space* handle) {
  return handle != nullptr ? &handle->space : nullptr;
}

WriteSource to_source(const h5slab_dataset& dataset, const h5slab_type* memory_type,
                      const h5slab_space* memory_space, const void* buffer, std::size_t nbytes) {
  return {
      of_fixed_size(memory_type != nullptr ? memory_type->type : dataset.now()->own_native_type()),
      space_or_null(memory_space), source_bytes(buffer, nbytes)};
}

// Takes the parts of a write from the caller's function.
class CallbackProducer final : public ChunkProducer {
 public:
  CallbackProducer(const h5slab_dataset& dataset, const h5slab_type* memory_type,
                   h5slab_part_fn callback, void* context)
      : dataset_(dataset), memory_type_(memory_type), callback_(callback), context_(context) {}

  std::optional<WritePart> next() override {
    h5slab_part part{};
    if (callback_(&part, context_) != 0) fail(Cause::cancelled, "the callback cancelled the write");
    if (part.file_space == nullptr) return std::nullopt;
    return WritePart{part.file_space->space,
                     to_source(dataset_, memory_type_, nullptr, part.buffer, part.buffer_nbytes)};
  }

 private:
  const h5slab_dataset& dataset_;
  const h5slab_type* memory_type_;
  h5slab_part_fn callback_;
  void* context_;
};

// Passes the dataset's object to `action`.
template <class Action>
h5slab_status changing_dataset(const h5slab_dataset* dataset, const Action& action) {
  return guarded([&] {
    const std::shared_ptr<const Dataset> opened = dataset_of(dataset);
    const Object& object = opened->object();
    changing(object, [&] { action(object); });
  });
}

}  // namespace

h5slab_status h5slab_dataset_write(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                                   const h5slab_space* memory_space, const h5slab_space* file_space,
                                   const void* buffer, size_t buffer_nbytes,
                                   const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    write(object, to_source(*dataset, memory_type, memory_space, buffer, buffer_nbytes),
          space_or_null(file_space), to_work_options(options));
  });
}

h5slab_status h5slab_dataset_write_device(const h5slab_dataset* dataset,
                                          const h5slab_type* memory_type,
                                          const h5slab_space* memory_space,
                                          const h5slab_space* file_space, const void* buffer,
                                          size_t buffer_nbytes, void* stream,
                                          const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    count_devices();
    write_from_device(object, to_source(*dataset, memory_type, memory_space, buffer, buffer_nbytes),
                      space_or_null(file_space), stream, to_work_options(options));
  });
}

h5slab_status h5slab_dataset_write_parts(const h5slab_dataset* dataset,
                                         const h5slab_type* memory_type, h5slab_part_fn next,
                                         void* context, const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    CallbackProducer producer(*dataset, memory_type, required(next, "the callback"), context);
    write_produced(object, producer, to_work_options(options));
  });
}

h5slab_status h5slab_dataset_write_values(const h5slab_dataset* dataset,
                                          const h5slab_values* values,
                                          const h5slab_space* file_space,
                                          const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    write_values(object, required(values, "the values")->in_host_memory(),
                 space_or_null(file_space), to_work_options(options));
  });
}

h5slab_status h5slab_dataset_resize(const h5slab_dataset* dataset, const uint64_t* shape) {
  return changing_dataset(dataset, [&](const Object& object) {
    resize(object, items(shape, dataset_of(dataset)->header().extent.shape.size(), "the shape"));
  });
}

h5slab_status h5slab_dataset_append(const h5slab_dataset* dataset, int axis, uint64_t count,
                                    const h5slab_type* memory_type, const void* buffer,
                                    size_t buffer_nbytes, const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    append(object, axis, count, to_source(*dataset, memory_type, nullptr, buffer, buffer_nbytes),
           to_work_options(options));
  });
}

h5slab_status h5slab_dataset_append_values(const h5slab_dataset* dataset, int axis, uint64_t count,
                                           const h5slab_values* values,
                                           const h5slab_write_options* options) {
  return changing_dataset(dataset, [&](const Object& object) {
    append(object, axis, count, required(values, "the values")->in_host_memory(),
           to_work_options(options));
  });
}

h5slab_status h5slab_dataset_write_chunk(const h5slab_dataset* dataset, const uint64_t* start,
                                         uint32_t skipped_filters, const void* buffer,
                                         size_t buffer_nbytes) {
  return changing_dataset(dataset, [&](const Object& object) {
    write_stored_chunk(object,
                       items(start, dataset_of(dataset)->header().extent.shape.size(), "the start"),
                       skipped_filters, source_bytes(buffer, buffer_nbytes));
  });
}
