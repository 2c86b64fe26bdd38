#include "capi/common/read_settings.hpp"

#include "capi/common/boundary.hpp"

namespace slab {

WorkOptions work_options(int threads, std::size_t memory_nbytes, h5slab_progress_fn progress,
                         void* context) {
  if (threads < 0) fail(Cause::bad_argument, "threads is negative: {}", threads);
  WorkOptions options;
  options.threads = threads;
  if (memory_nbytes != 0) options.memory_nbytes = memory_nbytes;
  options.may_take_more_memory = memory_nbytes == 0;
  if (progress != nullptr) {
    options.progress = [progress, context](std::uint64_t done, std::uint64_t total) {
      return progress(done, total, context) == 0;
    };
  }
  return options;
}

ReadSettings::ReadSettings(const h5slab_read_options* given, void* stream) {
  const h5slab_read_options options = import_struct(given, "the read options");
  if (options.report != nullptr) struct_size_of(options.report, "the report");

  read = work_options(options.threads, options.memory_nbytes, options.progress,
                      options.progress_context);
  device.stream = stream;
  device.gather = checked_enum(options.gather, RunsOn::device, "gather option");
  device.decode = checked_enum(options.decode, RunsOn::both, "decode option");
  if (device.decode >= RunsOn::device && device.gather == RunsOn::host) {
    fail(Cause::bad_argument, "the host cannot gather what the device decodes");
  }
  if (options.scratch_nbytes != 0) device.scratch_nbytes = options.scratch_nbytes;
  if (options.staging_nbytes != 0) device.staging_nbytes = options.staging_nbytes;
  report = options.report;
}

}  // namespace slab
