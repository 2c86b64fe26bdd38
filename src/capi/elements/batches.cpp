#include "capi/common/opened_dataset.hpp"
#include "capi/common/read_settings.hpp"

using namespace slab;

namespace {

BatchReader open_batches(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                         const h5slab_space* file_space, size_t batch_nbytes,
                         const ReadSettings& settings, std::optional<int> device) {
  const OpenedDataset now(dataset);
  std::optional<Space> whole;
  return {now.in_handle->value,
          now.type_or_native(memory_type),
          now.space_or_whole(file_space, whole),
          batch_nbytes != 0 ? batch_nbytes : 64 * kMiB,
          settings.read,
          device ? std::optional(DeviceTarget{*device, settings.device}) : std::nullopt};
}

}  // namespace

h5slab_status h5slab_batches_open(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                                  const h5slab_space* file_space, size_t batch_nbytes,
                                  const h5slab_read_options* options, h5slab_batches** batches) {
  return open_handle(batches, [&] {
    return open_batches(dataset, memory_type, file_space, batch_nbytes, {options, nullptr}, {});
  });
}

h5slab_status h5slab_batches_open_device(const h5slab_dataset* dataset,
                                         const h5slab_type* memory_type,
                                         const h5slab_space* file_space, size_t batch_nbytes,
                                         int device, void* stream,
                                         const h5slab_read_options* options,
                                         h5slab_batches** batches) {
  return open_handle(batches, [&] {
    return open_batches(dataset, memory_type, file_space, batch_nbytes, {options, stream}, device);
  });
}

h5slab_status h5slab_batches_next(h5slab_batches* batches, h5slab_batch* batch) {
  return guarded([&] {
    struct_size_of(batch, "the batch");
    required(batches, "the batch reader")->values = {};
    const Batch& next = batches->reader.next();
    batches->values = h5slab_values(next.values);
    h5slab_batch result{};
    result.first = next.first;
    result.count = next.count;
    if (next.values != nullptr) {
      result.values = &batches->values;
    } else {
      result.data = next.data();
      result.data_nbytes = next.count * batches->reader.memory_type().size;
    }
    export_struct(result, batch, "the batch");
  });
}

h5slab_status h5slab_batches_close(h5slab_batches* batches) {
  return close_handle(batches);
}
