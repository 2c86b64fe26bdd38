// Writes the hits of `where` in any DataFormat: for each, its index and then its values.
#pragma once

#include <optional>

#include "tools/common/printer.hpp"
#include "tools/read/destination.hpp"

namespace h5slab::tools {

class HitWriter {
 public:
  // `type` came from output_type(), and is null for the indices alone. Only a NumPy file needs the
  // count.
  HitWriter(Printer& out, DataFormat format, const Type* type, std::uint64_t count);

  // Writes the first `count` hits of a batch.
  void write(Values indices, std::optional<Values> values, std::uint64_t count);

 private:
  Printer& out_;
  DataFormat format_;
};

}  // namespace h5slab::tools
