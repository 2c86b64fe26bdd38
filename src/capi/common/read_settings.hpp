#pragma once

#include <h5slab.h>

#include "device/options.hpp"
#include "read/read.hpp"

namespace slab {

// From the fields that the options of reads and writes share.
WorkOptions work_options(int threads, std::size_t memory_nbytes, h5slab_progress_fn progress,
                         void* context);

// A caller's h5slab_read_options, checked and with the defaults filled in.
struct ReadSettings {
  ReadSettings(const h5slab_read_options* given, void* stream);

  ReadOptions read;
  DeviceOptions device;
  h5slab_read_report* report;
};

}  // namespace slab
