#include "capi/read_settings.hpp"

#include "capi/boundary.hpp"

namespace slab {

ReadSettings::ReadSettings(const h5slab_read_options* given, void* stream) {
  const h5slab_read_options options = import_struct(given, "the read options");
  if (options.threads < 0) fail(Cause::bad_argument, "threads is negative: {}", options.threads);
  if (options.report != nullptr) struct_size_of(options.report, "the report");

  read.threads = options.threads;
  if (options.memory_nbytes != 0) read.memory_nbytes = options.memory_nbytes;
  if (options.progress != nullptr) {
    read.progress = [call = options.progress, context = options.progress_context](
                        std::uint64_t done, std::uint64_t total) {
      return call(done, total, context) == 0;
    };
  }
  device.stream = stream;
  device.gather = checked_enum(options.gather, Site::device, "gather option");
  device.decode = checked_enum(options.decode, Site::device, "decode option");
  if (device.decode == Site::device && device.gather == Site::host) {
    fail(Cause::bad_argument, "the host cannot gather what the device decodes");
  }
  if (options.scratch_nbytes != 0) device.scratch_nbytes = options.scratch_nbytes;
  if (options.staging_nbytes != 0) device.staging_nbytes = options.staging_nbytes;
  report = options.report;
}

}  // namespace slab
