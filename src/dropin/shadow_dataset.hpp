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

// A dataset that libhdf5 has open, opened by us as well. It reads through libhdf5's descriptor, so
// it sees the same file whatever became of its name, and holds no lock and nothing to close. It may
// read only while libhdf5's dataset stays open. Safe for many threads.
class ShadowDataset {
 public:
  // Or the reason why no read of this dataset can be served.
  static std::variant<ShadowDataset, Verdict> open(const Api& api, Hid dataset,
                                                   const DatasetProfile& profile);

  // Throws where libhdf5 is likely to fail too.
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
