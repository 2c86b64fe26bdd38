#pragma once

#include <variant>

#include "base/function_ref.hpp"
#include "dropin/cost_model.hpp"
#include "dropin/plugin_decoders.hpp"
#include "dropin/stock_converters.hpp"
#include "dropin/verdict.hpp"
#include "dropin/virtual_sources.hpp"
#include "io/borrowed_file.hpp"
#include "read/transfer.hpp"

namespace slab::hdf5 {

// Carries out a transfer, into host or device memory.
using Deliver = FunctionRef<void(const Transfer&)>;

// A ShadowDataset is a dataset that libhdf5 has open, opened by our parser as well. Between reads
// it holds no lock and nothing to close. It may read only while libhdf5's dataset stays open. Many
// threads may call it at once.
class ShadowDataset {
 public:
  // Returns the dataset, or the reason why no read of it can be served. It borrows `first_reads`.
  static std::variant<ShadowDataset, Verdict> open(const Api& api, Hid dataset,
                                                   const DatasetProfile& profile,
                                                   const FirstReads& first_reads);

  // Does the read through `deliver`, or returns the reason why libhdf5 must. Throws where libhdf5
  // is likely to fail too.
  [[nodiscard]] Verdict read(const Api& api, const StockConverters& converters,
                             const ReadCall& call, SmallCalls small_calls, Deliver deliver) const;

 private:
  ShadowDataset(std::shared_ptr<const BorrowedFile> file, Dataset dataset, PluginDecoders decoders,
                std::size_t cache_nbytes, std::shared_ptr<const VirtualSources> sources);

  [[nodiscard]] Verdict read_sources(const Api& api, const Transfer& transfer,
                                     const Datatype& memory_type, SmallCalls small_calls,
                                     Deliver deliver) const;

  std::shared_ptr<const BorrowedFile> file_;
  Dataset dataset_;
  PluginDecoders decoders_;
  std::size_t cache_nbytes_;                       // This is the size of libhdf5's chunk cache.
  std::shared_ptr<const VirtualSources> sources_;  // It is null unless the dataset is virtual.
};

}  // namespace slab::hdf5
