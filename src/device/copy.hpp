// Plain copies between the host and a GPU. Each function returns when its bytes have arrived.
// cuda/ implements these functions, and they fail with "no device" if there is no GPU.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "device/options.hpp"

namespace slab {

// Returns the most bytes that one target of upload() may have.
std::size_t max_upload_nbytes(const DeviceOptions& options);

// Calls fill(k, memory) on up to `threads` threads (0 for the default), and sends what that leaves
// in the pinned memory to targets[k].
void upload(std::span<const MutableBytes> targets, const DeviceTarget& device, int threads,
            FunctionRef<void(std::size_t, MutableBytes)> fill);

// Fails unless the bytes are device memory, and the stream is one that can be waited for.
void check_device_source(Bytes source, void* stream);

// Fills `out` from the start of `source`, after the work that is on the stream now.
void download(Bytes source, MutableBytes out, void* stream);

// These are `count` runs of `nbytes` each in device memory, whose beginnings lie `step` apart.
struct DownloadRuns {
  std::size_t offset;
  std::size_t nbytes;
  std::size_t step;
  std::size_t count;
};

// Brings parts of a buffer to the host, each with its runs side by side. Requests and takes must
// alternate. The next part may cross the link while the caller works on the one that it took last.
class Downloads {
 public:
  Downloads() = default;
  Downloads(const Downloads&) = delete;
  Downloads& operator=(const Downloads&) = delete;
  virtual ~Downloads() = default;

  virtual void request(std::vector<DownloadRuns> runs) = 0;

  // The result is valid until the next take.
  virtual Bytes take() = 0;
};

// The parts have at most `part_nbytes`, and follow the work that is on the stream now. They overlap
// only if two of them fit into `memory_nbytes`. The result belongs to the calling thread.
std::unique_ptr<Downloads> open_downloads(Bytes source, void* stream, std::size_t part_nbytes,
                                          std::size_t memory_nbytes);

// Copies in either direction, after the work on the default stream of the memory's GPU. It serves
// programs that do not use CUDA themselves.
void copy_with_device(void* to, const void* from, std::size_t nbytes);

}  // namespace slab
