#pragma once

#include <atomic>
#include <memory>
#include <variant>

#include "dropin/chunk_writer.hpp"
#include "dropin/cost_model.hpp"
#include "dropin/plugin_decoders.hpp"
#include "dropin/spaces.hpp"
#include "dropin/stock_converters.hpp"
#include "dropin/verdict.hpp"

namespace slab::hdf5 {

// A WriteTarget is a filtered dataset whose chunks we can encode. All that it knows comes from
// libhdf5, and it never touches the file. Many threads may call it at once.
class WriteTarget {
 public:
  // Returns the target, or the reason why no write to it can be served.
  static std::variant<WriteTarget, Verdict> open(const Api& api, Hid dataset,
                                                 const DatasetProfile& profile);

  // Does the write, or returns the reason why libhdf5 must. Throws where libhdf5 is likely to fail
  // too.
  [[nodiscard]] Verdict write(const Api& api, const StockConverters& converters,
                              const WriteCall& call, SmallCalls small_calls) const;

 private:
  WriteTarget(ChunkFormat format, PluginDecoders plugins, std::size_t cache_nbytes)
      : format_(std::move(format)), plugins_(std::move(plugins)), cache_nbytes_(cache_nbytes) {}

  [[nodiscard]] std::optional<Verdict> judge_coverage(const Bounds& box,
                                                      const Space& in_file) const;
  [[nodiscard]] bool is_small_rewrite(const Api& api, Hid dataset, const Bounds& box,
                                      SmallCalls small_calls) const;

  ChunkFormat format_;
  PluginDecoders plugins_;    // One function of a plugin both decodes and encodes.
  std::size_t cache_nbytes_;  // This is the size of libhdf5's chunk cache.
  std::unique_ptr<std::atomic<bool>> has_rewritten_ = std::make_unique<std::atomic<bool>>();
};

}  // namespace slab::hdf5
