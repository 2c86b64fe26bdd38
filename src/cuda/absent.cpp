// Stands in for the rest of this folder in a build without CUDA.

#include "engine/device.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_absent() {
  fail(Cause::no_device, "no device: this h5slab was built without CUDA");
}

}  // namespace

std::unique_ptr<Destination> open_device_destination(std::span<const Transfer* const> /*transfers*/,
                                                     const DeviceOptions& /*options*/) {
  fail_absent();
}

void check_device_source(Bytes /*source*/, void* /*stream*/) {
  fail_absent();
}

void download(Bytes /*source*/, MutableBytes /*out*/, void* /*stream*/) {
  fail_absent();
}

int count_devices() {
  fail_absent();
}

void* allocate_on_device(int /*device*/, std::size_t /*nbytes*/) {
  fail_absent();
}

void free_on_device(void* /*memory*/) {
  fail_absent();
}

void copy_with_device(void* /*to*/, const void* /*from*/, std::size_t /*nbytes*/) {
  fail_absent();
}

}  // namespace slab
