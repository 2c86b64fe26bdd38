#pragma once

#include <variant>

#include "base/function_ref.hpp"
#include "dropin/cost_model.hpp"
#include "dropin/plugin_decoders.hpp"
#include "dropin/stock_converters.hpp"
#include "dropin/verdict.hpp"
#include "io/borrowed_file.hpp"
#include "read/transfer.hpp"

namespace slab::hdf5 {

// Carries out a transfer, into host or device memory.
using Deliver = FunctionRef<void(const Transfer&)>;

// A ShadowDataset is a dataset that libhdf5 has open, opened by our parser as well. It reads
// through libhdf5's descriptor, so it sees the same file whatever became of its name, and holds no
// lock and nothing to close. It may read only while libhdf5's dataset stays open. Many threads may
// call it at once.
class ShadowDataset {
 public:
  // Returns the dataset, or the reason why no read of it can be served.
  static std::variant<ShadowDataset, Verdict> open(const Api& api, Hid dataset,
                                                   const DatasetProfile& profile);

  // Does the read through `deliver`, or returns the reason why libhdf5 must. Throws where libhdf5
  // is likely to fail too.
  [[nodiscard]] Verdict read(const Api& api, const StockConverters& converters,
                             const ReadCall& call, Deliver deliver) const;

 private:
  ShadowDataset(std::shared_ptr<const BorrowedFile> file, Dataset dataset, PluginDecoders decoders)
      : file_(std::move(file)), dataset_(std::move(dataset)), decoders_(std::move(decoders)) {}

  [[nodiscard]] bool fills_alike(const Datatype& memory_type) const;

  std::shared_ptr<const BorrowedFile> file_;
  Dataset dataset_;
  PluginDecoders decoders_;
};

}  // namespace slab::hdf5
