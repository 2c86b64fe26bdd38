#pragma once

#include <nvtx3/nvToolsExt.h>

namespace slab {

// Names a stage on this thread's timeline in a profiler, under the NVTX domain "h5slab". Without a
// profiler it costs a few nanoseconds.
class TraceRange {
 public:
  explicit TraceRange(const char* name) {
    nvtxEventAttributes_t attributes{};
    attributes.version = NVTX_VERSION;
    attributes.size = sizeof attributes;
    attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
    attributes.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &attributes);
  }
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
  ~TraceRange() { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static auto* const handle = nvtxDomainCreateA("h5slab");
    return handle;
  }
};

}  // namespace slab
