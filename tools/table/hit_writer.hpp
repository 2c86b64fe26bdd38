// The hits of `where` as text, as CSV, or as a NumPy file: for each, its index and then its values.
#pragma once

#include <optional>

#include "tools/common/printer.hpp"

namespace h5slab::tools {

enum class HitFormat : std::uint8_t { text, csv, npy, by_name };

class HitWriter {
 public:
  // `type` came from output_type(), and is null for the indices alone. Only a NumPy file needs the
  // count.
  HitWriter(Printer& out, HitFormat format, const Type* type, std::uint64_t count);

  // The first `count` of a batch.
  void write(Values indices, std::optional<Values> values, std::uint64_t count);

 private:
  Printer& out_;
  HitFormat format_;
};

}  // namespace h5slab::tools
