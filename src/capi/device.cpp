#include "device/copy.hpp"
#include "device/gpus.hpp"
#include "device/memory.hpp"

#include "capi/common/boundary.hpp"

using namespace slab;

h5slab_status h5slab_device_count(int* count) {
  return guarded([&] {
    *required(count, "the count") = 0;
    *count = count_devices();
  });
}

h5slab_status h5slab_device_get_current(int* device) {
  return guarded([&] { *required(device, "the place for the number") = current_device(); });
}

h5slab_status h5slab_device_synchronize(int device) {
  return guarded([&] { wait_for_device(device); });
}

h5slab_status h5slab_device_allocate(int device, size_t nbytes, void** memory) {
  return guarded([&] {
    *required(memory, "the place for the pointer") = nullptr;
    *memory = allocate_on_device(device, nbytes);
  });
}

h5slab_status h5slab_device_free(void* memory) {
  return guarded([&] {
    if (memory != nullptr) free_on_device(memory);
  });
}

h5slab_status h5slab_device_copy(void* to, const void* from, size_t nbytes) {
  return guarded([&] {
    if (nbytes > 0) {
      copy_with_device(required(to, "the target"), required(from, "the source"), nbytes);
    }
  });
}

h5slab_status h5slab_device_get_usage(h5slab_device_usage* usage) {
  return guarded([&] {
    const DeviceUsage now = device_usage();
    export_struct(h5slab_device_usage{0, now.pinned_nbytes, now.peak_pinned_nbytes,
                                      now.device_nbytes, now.peak_device_nbytes},
                  usage, "the usage");
  });
}

h5slab_status h5slab_device_reset_peaks(void) {
  return guarded(reset_device_peaks);
}
