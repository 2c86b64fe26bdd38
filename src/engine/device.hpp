// Reading into device memory: the engine's choices, and what cuda/ provides.
#pragma once

#include <memory>
#include <span>

#include "engine/destination.hpp"

namespace slab {

// The values are those of h5slab_gather and h5slab_decode.
enum class Site : std::uint8_t { automatic, host, device };

struct DeviceOptions {
  void* stream = nullptr;
  Site gather = Site::automatic;
  Site decode = Site::automatic;
  std::size_t staging_nbytes = 256 * kMiB;   // Of pinned memory, and as much again on the device.
  std::size_t scratch_nbytes = 1024 * kMiB;  // Of device memory, for decoding there.
  int host_threads = 1;                      // That would share the decoding on the host.
};

// Where the stages of one transfer run: on the host or the device. What the device decodes, it also
// gathers.
struct DeviceRoute {
  Site decode;
  Site gather;
};

// Fails if the options force on the device what it cannot do.
DeviceRoute choose_route(const Transfer& transfer, const DeviceOptions& options);

// What the device needs to decode one chunk of a transfer.
struct InflateFootprint {
  static constexpr std::size_t kAlignment = 16;  // Of a decoded chunk, for elements of any type.

  explicit InflateFootprint(const Transfer& transfer);

  std::uint64_t stored_nbytes;   // The most that it takes. The host decodes a longer chunk.
  std::uint64_t scratch_nbytes;  // For those, the decoded bytes, and their alignment.
};

// Fails with "no device" if there is none, and with "bad argument" unless all the buffers lie on
// one GPU. What it writes is ordered after the work already on the stream.
std::unique_ptr<Destination> open_device_destination(std::span<const Transfer* const> transfers,
                                                     const DeviceOptions& options);

// Fails unless the bytes are device memory, and the stream is one that can be waited for.
void check_device_source(Bytes source, void* stream);

// Fills `out` from the start of `source`, after the work already on the stream, and waits.
void download(Bytes source, MutableBytes out, void* stream);

// Fails with "no device", and says why, rather than return 0.
int count_devices();

// For programs that do not use CUDA themselves. The copy blocks, and goes either way.
void* allocate_on_device(int device, std::size_t nbytes);
void free_on_device(void* memory);
void copy_with_device(void* to, const void* from, std::size_t nbytes);

}  // namespace slab
