// Reading into device memory: the engine's choices, and what cuda/ provides.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "device/device_memory.hpp"
#include "read/destination.hpp"

namespace slab {

// The values are those of h5slab_gather and h5slab_decode. Only decoding is done on both.
enum class Site : std::uint8_t { automatic, host, device, both };

struct DeviceOptions {
  std::optional<void*> stream;  // Whose work comes first.
  Site gather = Site::automatic;
  Site decode = Site::automatic;
  std::size_t staging_nbytes = 256 * kMiB;   // Of pinned memory, and as much again on the device.
  std::size_t scratch_nbytes = 1024 * kMiB;  // Of device memory, for decoding there.
  int host_threads = 1;                      // That would share the decoding on the host.
  bool reads_cache = false;                  // The chunks are in device memory already.
};

// For a result that the library owns, where no buffer picks the GPU.
struct DeviceTarget {
  int device;
  DeviceOptions options;
};

// Where the stages of one transfer run.
struct DeviceRoute {
  Site decode;
  Site gather;                // Of what the host decodes. The device gathers what it decodes.
  bool uses_scratch = false;  // Not if all that the device undoes is packing.
  bool is_from_cache = false;
};

inline constexpr DeviceRoute kRouteFromCache{Site::device, Site::device, false, true};

// Fails if the options force on the device what it cannot do.
DeviceRoute choose_route(const Transfer& transfer, const DeviceOptions& options);

// Whether anything but its size keeps the transfer from the device chunk cache.
bool can_use_device_cache(const Transfer& transfer, const DeviceOptions& options);

// What the device needs to decode one chunk of a transfer.
struct DecodeFootprint {
  static constexpr std::size_t kAlignment = 16;  // Of a decoded chunk, for elements of any type.

  explicit DecodeFootprint(const Transfer& transfer);

  std::uint64_t stored_nbytes;   // The most that it takes. The host decodes a longer chunk.
  std::uint64_t scratch_nbytes;  // For those, the decoded bytes, and their alignment.
};

// ---- The rest is in cuda/, and fails with "no device" if there is none.

// Says why, rather than return 0.
int count_devices();

void check_device_number(int device);

int current_device();

// For the work on all its streams, and on those of the GPUs that have peer access to it. No read
// does this.
void wait_for_device(int device);

// None if no transfer has an element. Fails with "bad argument" unless all lie on one GPU.
std::optional<int> device_of_buffers(std::span<const Transfer* const> transfers);

// What it writes is ordered after the work already on the stream.
std::unique_ptr<Destination> open_device_destination(int device,
                                                     std::span<const Transfer* const> transfers,
                                                     const DeviceOptions& options);

// Returns a function that waits, on any thread, for the work that is on the stream now.
std::function<void()> mark_stream(int device, void* stream);

// The most that one target of upload() may have.
std::size_t max_upload_nbytes(const DeviceOptions& options);

// Calls fill(k, memory) on up to `threads` threads (0 for the default), and sends what that leaves
// in the pinned memory to targets[k]. It blocks.
void upload(std::span<const MutableBytes> targets, const DeviceTarget& device, int threads,
            FunctionRef<void(std::size_t, MutableBytes)> fill);

// What the library has in use now on all GPUs, and the most since the peaks were reset.
struct DeviceUsage {
  std::uint64_t pinned_nbytes;
  std::uint64_t peak_pinned_nbytes;
  std::uint64_t device_nbytes;
  std::uint64_t peak_device_nbytes;
};
DeviceUsage device_usage();
void reset_device_peaks();

// Fails unless the bytes are device memory, and the stream is one that can be waited for.
void check_device_source(Bytes source, void* stream);

// Fills `out` from the start of `source`, after the work already on the stream, and waits.
void download(Bytes source, MutableBytes out, void* stream);

// For programs that do not use CUDA themselves. The copy goes either way, after the work on the
// default stream of the memory's GPU, and blocks.
void* allocate_on_device(int device, std::size_t nbytes);
void free_on_device(void* memory);
void copy_with_device(void* to, const void* from, std::size_t nbytes);

}  // namespace slab
