#include "cuda/memory_gauge.hpp"

#include "base/per_process.hpp"
#include "device/memory.hpp"

namespace slab {

ProcessGauges& process_gauges() {
  static constinit const ProcessGlobal<ProcessGauges> gauges;
  return gauges.get();
}

DeviceUsage device_usage() {
  const ProcessGauges& gauges = process_gauges();
  return {gauges.pinned.held_nbytes(), gauges.pinned.peak_nbytes(), gauges.device.held_nbytes(),
          gauges.device.peak_nbytes()};
}

void reset_device_peaks() {
  process_gauges().pinned.reset_peak();
  process_gauges().device.reset_peak();
}

}  // namespace slab
