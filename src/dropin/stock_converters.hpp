// H5Tregister and H5Tunregister let a program change any conversion at any time. We imitate only
// those that libhdf5 starts with.
#pragma once

#include <vector>

#include "dropin/hdf5_api.hpp"
#include "types/datatype.hpp"

namespace slab::hdf5 {

// A ShadowType is one type, both as libhdf5 knows it and as we do.
struct ShadowType {
  Hid id;
  const Datatype& ours;
};

// StockConverters knows the conversion functions that libhdf5 starts with. They are found by name,
// since an address does not tell a static libhdf5's from the program's. One that cannot be found
// never counts as being in force.
class StockConverters {
 public:
  explicit StockConverters(FindFunction find);

  // Returns whether libhdf5 would now convert as it does at its start. The types must convert
  // alike.
  [[nodiscard]] bool are_in_force(const Api& api, ShadowType from, ShadowType to) const;

 private:
  struct HardwareConverter {
    Scalar from;
    Scalar to;
    AnyFunction function;
  };

  [[nodiscard]] bool are_in_force_for_fields(const Api& api, ShadowType from, ShadowType to) const;
  [[nodiscard]] bool is_first_choice(AnyFunction function, const NumberFormat& from,
                                     const NumberFormat& to) const;

  AnyFunction swap_;
  AnyFunction integer_to_integer_;
  AnyFunction integer_to_float_;
  AnyFunction float_to_float_;
  std::array<AnyFunction, 2> of_compounds_;
  std::vector<HardwareConverter> hardware_converters_;
};

}  // namespace slab::hdf5
