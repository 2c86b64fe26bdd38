// Stands in for the kernels of a read that converts nothing. Each is a host function that reads its
// jobs or tasks only when it runs, so a table that is reused too early gives wrong values.

#include <zlib.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

#include "codec/device/lz4_decoder.hpp"
#include "cuda/kernels/collect_kernel.hpp"
#include "cuda/kernels/gather_kernel.hpp"
#include "cuda/kernels/inflate_kernel.hpp"
#include "cuda/kernels/lz4_kernel.hpp"

namespace slab {
namespace {

cudaError_t run_later(cudaStream_t stream, std::function<void()> work) {
  using Work = std::function<void()>;
  const auto run_once = [](void* held) { (*std::unique_ptr<Work>(static_cast<Work*>(held)))(); };
  return cudaLaunchHostFunc(stream, run_once, new Work(std::move(work)));
}

void copy_element(const GatherTask& task, Index element, const ConversionStep& step, Byte* buffer) {
  std::ptrdiff_t from = task.from_offset;
  Byte* to = buffer + task.to_offset + step.to_offset;
  for (std::uint32_t k = task.loop_count; k-- > 0; element /= task.loops[k].count) {
    from += task.loops[k].from_offset(element % task.loops[k].count);
    to += task.loops[k].to_offset(element % task.loops[k].count);
  }
  const auto nbytes = static_cast<std::uint32_t>(step.repeats * step.to_size);
  if (task.layout != nullptr) {
    const auto offset = static_cast<std::uint32_t>(step.from_offset);
    return task.layout->read(task.from, {static_cast<std::uint64_t>(from), offset, nbytes}, to);
  }
  for (std::uint32_t b = 0; b < nbytes; ++b) {
    to[b] = task.from[from + (step.from_offset + b) * task.byte_step];
  }
}

}  // namespace

cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step, Byte* buffer,
                          cudaStream_t stream) {
  if (step.kind != ConversionStep::Kind::copy) return cudaErrorNotSupported;
  return run_later(stream, [=] {
    for (const GatherTask& task : std::span(batch.tasks, batch.task_count)) {
      for (std::uint32_t i = 0; i < task.element_count; ++i) copy_element(task, i, step, buffer);
    }
  });
}

cudaError_t launch_collect(std::span<const Byte* const> sources, std::size_t nbytes, Byte* to,
                           cudaStream_t stream) {
  return run_later(stream, [=, list = std::vector(sources.begin(), sources.end())] {
    for (std::size_t k = 0; k < list.size(); ++k) std::memcpy(to + k * nbytes, list[k], nbytes);
  });
}

cudaError_t launch_inflate(const InflateJob* jobs, InflateStatus* statuses, std::uint32_t count,
                           cudaStream_t stream) {
  return run_later(stream, [=] {
    for (std::uint32_t k = 0; k < count; ++k) {
      uLongf nbytes = jobs[k].out_nbytes;
      const bool is_sound =
          uncompress(jobs[k].out, &nbytes, jobs[k].in, jobs[k].in_nbytes) == Z_OK &&
          nbytes == jobs[k].out_nbytes;
      statuses[k] = is_sound ? InflateStatus::ok : InflateStatus::damaged;
    }
  });
}

cudaError_t launch_lz4(const Lz4Job* jobs, bool* are_sound, std::uint32_t count,
                       cudaStream_t stream) {
  return run_later(stream, [=] {
    const inflation::SerialTeam team(inflation::SerialTeam::Order::ascending);
    for (std::uint32_t k = 0; k < count; ++k) are_sound[k] = Lz4Decoder(team, jobs[k]).run();
  });
}

}  // namespace slab
