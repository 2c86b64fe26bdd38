// The CUDA runtime, with its errors turned into ours.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <new>

namespace slab {

// `doing` completes "cannot ...".
void check_cuda(cudaError_t status, const char* doing);

// Makes a GPU current for this thread, and restores the previous one.
class CurrentDevice {
 public:
  explicit CurrentDevice(int device);
  CurrentDevice(int device, std::nothrow_t /*ignores_errors*/);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int device_;
  int previous_ = 0;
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

  // The same for a stream of the caller's, which is checked. The event is on `device`.
  void record_on_callers(void* stream, int device) const;

  void wait() const;

 private:
  cudaEvent_t event_ = nullptr;
};

// We wait for our work, which cannot be part of a graph.
void require_not_capturing(cudaStream_t stream);

// The GPU that owns these bytes. Fails with "bad argument" if they are not device memory.
int device_of(const void* memory, std::size_t nbytes);

}  // namespace slab
