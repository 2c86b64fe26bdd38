#include "device/read.hpp"

#include <algorithm>
#include <atomic>

#include "base/cpu_count.hpp"
#include "base/thread_pool.hpp"
#include "device/cached_read.hpp"
#include "device/memory.hpp"
#include "device/output.hpp"
#include "device/route.hpp"
#include "read/host_read.hpp"
#include "read/joint_progress.hpp"
#include "read/waves.hpp"

namespace slab {
namespace {

// About what a worker's staging stream takes.
constexpr std::size_t kStagingPerThread = 4 * kMiB;

constinit std::atomic<int> reads_at_work = 0;

// Counts a read among those that need cores, until it only waits for the GPU.
class AtWork {
 public:
  AtWork() { ++reads_at_work; }
  AtWork(const AtWork&) = delete;
  AtWork& operator=(const AtWork&) = delete;
  ~AtWork() { end(); }

  void end() {
    if (!has_ended_.exchange(true)) --reads_at_work;
  }

 private:
  std::atomic<bool> has_ended_ = false;
};

DeviceSummary read_from_file(int gpu, Transfers transfers, const ReadOptions& options,
                             const DeviceOptions& given) {
  std::optional<DeviceRoute> first_route;
  const ReadSummary summary =
      read_in_waves(transfers, options, [&](Transfers wave, const ReadOptions& its_options) {
        AtWork at_work;
        DeviceOptions device = with_host_threads(wave, its_options, given);
        device.on_last_run = [&] {
          at_work.end();
          if (given.on_last_run) given.on_last_run();
        };
        if (!first_route) first_route = choose_route(leader_of(wave), device);
        return open_device_output(gpu, wave, device)->read_all(its_options);
      });
  DeviceRoute route = first_route.value();
  // Workers that get no scratch decode on the host.
  if (route.uses_scratch && summary.peak_memory.scratch_nbytes == 0) route.decode = RunsOn::host;
  return {summary, route};
}

std::optional<ReadSummary> deliver_from_cache(const Transfer& transfer, BufferOutput& output,
                                              DeviceCache::Leases* leases,
                                              const ReadOptions& options, DeviceTarget loading) {
  loading.options.stream.reset();
  const auto load = [&](const Transfer& tiles, const ReadOptions& tile_options) {
    const Transfer* const only = &tiles;
    return read_from_file(loading.device, {&only, 1}, tile_options, loading.options).read;
  };
  const auto allocate = [&](std::size_t nbytes) {
    return allocate_for_cache(loading.device, nbytes);
  };
  return read_through_cache(transfer, {loading.device, output, allocate, load, leases}, options);
}

std::optional<ReadSummary> read_from_cache(int gpu, const Transfer* transfer,
                                           const ReadOptions& options,
                                           const DeviceOptions& device) {
  if (!can_use_device_cache(*transfer, device)) return std::nullopt;
  DeviceOptions gathering = device;
  gathering.reads_cache = true;
  const auto output = open_device_output(gpu, {&transfer, 1}, gathering);
  return deliver_from_cache(*transfer, *output, nullptr, options, {gpu, device});
}

}  // namespace

int share_of_cores() {
  const int readers = reads_at_work;
  return readers > 1 ? ceil_div(default_thread_count(), readers) : kMaxThreads;
}

DeviceOptions with_host_threads(Transfers transfers, const ReadOptions& options,
                                DeviceOptions device) {
  std::size_t threads = count_threads(transfers, options);
  threads = std::min(threads, std::max<std::size_t>(device.staging_nbytes / kStagingPerThread, 1));
  device.host_threads = std::min(static_cast<int>(threads), share_of_cores());
  return device;
}

DeviceSummary read_to_device(Transfers transfers, const ReadOptions& options,
                             const DeviceOptions& device) {
  for (const Transfer* transfer : transfers) choose_route(*transfer, device);  // It may refuse.
  const std::optional<int> gpu = device_of_buffers(transfers);
  if (!gpu) {  // There is nothing to deliver.
    return {rehearse_read(transfers, options), choose_route(*transfers[0], device)};
  }

  JointProgress progress(transfers, options);
  DeviceSummary summary{{}, kRouteFromCache};
  std::vector<const Transfer*> uncached;
  for (const Transfer* transfer : transfers) {
    if (const auto cached = read_from_cache(*gpu, transfer, progress.options(), device)) {
      summary.read.include(*cached);
      progress.finish_part(*transfer);
    } else {
      uncached.push_back(transfer);
    }
  }
  if (!uncached.empty()) {
    const DeviceSummary rest = read_from_file(*gpu, uncached, progress.options(), device);
    summary.read.include(rest.read);
    if (uncached[0] == transfers[0]) summary.route = rest.route;
  }
  progress.finish();
  return summary;
}

bool visit_resident_tiles(const Transfer& transfer, BufferOutput& output,
                          DeviceCache::Leases& leases, const ReadOptions& options,
                          const DeviceTarget& target) {
  choose_route(transfer, target.options);  // It may refuse.
  return can_use_device_cache(transfer, target.options) &&
         deliver_from_cache(transfer, output, &leases, options, target).has_value();
}

std::shared_ptr<Byte> read_dense_to_device(const Dataset& dataset, const Datatype& memory_type,
                                           const Space& file_space, const ReadOptions& options,
                                           const DeviceTarget& target) {
  std::shared_ptr<Byte> memory;
  const Transfer transfer = in_context([&] { return dataset.name_in_messages(); },
                                       [&] {
                                         const std::size_t nbytes =
                                             dense_nbytes(memory_type, file_space);
                                         memory = allocate_pooled(target.device, nbytes);
                                         return Transfer({.dataset = dataset,
                                                          .memory_type = memory_type,
                                                          .memory_space = nullptr,
                                                          .file_space = file_space,
                                                          .buffer = memory.get(),
                                                          .buffer_nbytes = nbytes,
                                                          .threads = options.threads});
                                       });
  const Transfer* const only = &transfer;
  DeviceOptions device = target.options;
  device.stream.reset();  // No earlier work can know of this memory.
  read_to_device({&only, 1}, options, device);
  return memory;
}

}  // namespace slab
