// The CUDA runtime, with its errors turned into ours.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <vector>

namespace slab {

// Fails unless the status is success. `doing` completes the message "cannot ...".
void check_cuda(cudaError_t status, const char* doing);

// A stream of our own on the current GPU. It does not wait for the default stream.
class Stream {
 public:
  Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(stream_); }

  [[nodiscard]] cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

// An event without timing, on the current GPU.
class Event {
 public:
  Event() : Event(0) {}
  explicit Event(unsigned flags);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event() { cudaEventDestroy(event_); }

  [[nodiscard]] cudaEvent_t get() const { return event_; }
  void record(cudaStream_t stream) const;

  // Does the same for a stream of the caller's. Fails with "bad argument" if that is capturing a
  // graph, or does not belong to `device`, the event's own GPU.
  void record_on_callers(void* stream, int device) const;

  void wait() const;

 private:
  cudaEvent_t event_ = nullptr;
};

// Returns whether the stream is capturing a graph.
bool is_capturing(cudaStream_t stream);

// Fails with "bad argument" if the stream is capturing. We wait for our work, so it cannot be part
// of a graph.
void require_not_capturing(cudaStream_t stream);

// Returns the other GPUs that can be given access to this one's memory.
std::vector<int> peers_of(int device);

}  // namespace slab
