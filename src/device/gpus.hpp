// Finding GPUs, and waiting for their work.
// cuda/ implements these functions, and they fail with "no device" if there is no GPU.
#pragma once

#include <functional>

namespace slab {

// Never returns 0: it fails instead, with the reason why there is no GPU.
int count_devices();

// Fails unless there is a GPU with this number.
void check_device_number(int device);

// Returns the calling thread's current GPU, or 0 if the thread has no CUDA context.
int current_device();

// Waits for the work on all streams of the GPU, and on those of the GPUs that have peer access to
// it. No read calls this.
void wait_for_device(int device);

// Returns a function that waits for the work that is on the stream now. Any thread may call that.
std::function<void()> make_stream_waiter(int device, void* stream);

}  // namespace slab
