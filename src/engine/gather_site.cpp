#include <algorithm>

#include "engine/device.hpp"

namespace slab {

GatherSite choose_gather_site(const Transfer& transfer, const DeviceOptions& options) {
  const bool device_can_convert =
      std::ranges::none_of(transfer.conversion().steps(), [](const ConversionStep& step) {
        return step.kind == ConversionStep::Kind::text ||
               step.kind == ConversionStep::Kind::enumeration;
      });
  if (options.gather == GatherSite::device && !device_can_convert) {
    fail(Cause::unsupported, "only the host converts strings and enums; let it gather them");
  }
  if (options.gather != GatherSite::automatic) return options.gather;

  // The link is the narrowest part, so the host gathers when that halves what is sent. It also does
  // when the chunks are so large that staging them would leave room for few workers.
  const bool sends_less = transfer.result_nbytes() <= transfer.touched_nbytes() / 2;
  const bool chunks_are_large = transfer.tile_nbytes() > options.staging_nbytes / 32;
  const Pipeline& pipeline = transfer.dataset().header().pipeline;
  const bool host_unpacks =
      !pipeline.empty() && pipeline.left_to_gather(pipeline.filters()[0]) == Arrangement::packed;
  return sends_less || chunks_are_large || host_unpacks || !device_can_convert ? GatherSite::host
                                                                               : GatherSite::device;
}

}  // namespace slab
