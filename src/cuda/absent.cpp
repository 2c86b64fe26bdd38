// Stands in for the rest of this folder in a build without CUDA.

#include "device/copy.hpp"
#include "device/gpus.hpp"
#include "device/memory.hpp"
#include "device/output.hpp"
#include "device/query.hpp"
#include "device/reduction.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_absent() {
  fail(Cause::no_device, "no device: this h5slab was built without CUDA");
}

}  // namespace

int count_devices() {
  fail_absent();
}

void check_device_number(int /*device*/) {
  fail_absent();
}

int current_device() {
  fail_absent();
}

void wait_for_device(int /*device*/) {
  fail_absent();
}

std::optional<int> device_of_buffers(Transfers /*transfers*/) {
  fail_absent();
}

std::unique_ptr<BufferOutput> open_device_output(int /*device*/, Transfers /*transfers*/,
                                                 const DeviceOptions& /*options*/) {
  fail_absent();
}

void check_device_source(Bytes /*source*/, void* /*stream*/) {
  fail_absent();
}

void download(Bytes /*source*/, MutableBytes /*out*/, void* /*stream*/) {
  fail_absent();
}

std::unique_ptr<Downloads> open_downloads(Bytes /*source*/, void* /*stream*/,
                                          std::size_t /*part_nbytes*/,
                                          std::size_t /*memory_nbytes*/) {
  fail_absent();
}

std::shared_ptr<Byte> allocate_pooled(int /*device*/, std::size_t /*nbytes*/) {
  fail_absent();
}

std::shared_ptr<Byte> allocate_for_cell(int /*device*/, std::size_t /*nbytes*/) {
  fail_absent();
}

std::shared_ptr<Byte> allocate_for_cache(int /*device*/, std::size_t /*nbytes*/) {
  fail_absent();
}

std::function<void()> make_stream_waiter(int /*device*/, void* /*stream*/) {
  fail_absent();
}

std::size_t max_upload_nbytes(const DeviceOptions& /*options*/) {
  fail_absent();
}

void upload(std::span<const MutableBytes> /*targets*/, const DeviceTarget& /*device*/,
            int /*threads*/, FunctionRef<void(std::size_t, MutableBytes)> /*fill*/) {
  fail_absent();
}

DeviceUsage device_usage() {
  return {};
}

void reset_device_peaks() {}

void* allocate_on_device(int /*device*/, std::size_t /*nbytes*/) {
  fail_absent();
}

void free_on_device(void* /*memory*/) {
  fail_absent();
}

void copy_with_device(void* /*to*/, const void* /*from*/, std::size_t /*nbytes*/) {
  fail_absent();
}

DeviceHits find_on_device(const DeviceTarget& /*target*/, const ScanView& /*scan*/,
                          const HitOutputs& /*outputs*/) {
  fail_absent();
}

void copy_for_query(const DeviceTarget& /*target*/, void* /*to*/, const void* /*from*/,
                    std::size_t /*nbytes*/) {
  fail_absent();
}

std::optional<Index> find_disorder_on_device(const DeviceTarget& /*target*/,
                                             const DeviceRuns& /*runs*/) {
  fail_absent();
}

std::shared_ptr<Byte> merge_on_device(const DeviceTarget& /*target*/, const DeviceRuns& /*runs*/) {
  fail_absent();
}

std::shared_ptr<Byte> take_on_device(const DeviceTarget& /*target*/,
                                     std::span<const DeviceSource> /*sources*/, Index /*size*/,
                                     const Byte* /*rows*/, Index /*count*/) {
  fail_absent();
}

std::shared_ptr<Byte> mask_on_device(const DeviceTarget& /*target*/,
                                     std::span<const DeviceSource> /*sources*/,
                                     const Byte* /*rows*/, Index /*count*/) {
  fail_absent();
}

void tally_on_device(const DeviceTarget& /*target*/, ReducedBox /*box*/, TallyType /*type*/,
                     MutableBytes /*tallies*/) {
  fail_absent();
}

void count_bins_on_device(const DeviceTarget& /*target*/, ReducedBox /*box*/,
                          std::span<const double> /*edges*/, std::span<Index> /*counts*/) {
  fail_absent();
}

}  // namespace slab
