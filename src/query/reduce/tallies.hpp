#pragma once

#include <functional>
#include <memory>

#include "base/function_ref.hpp"
#include "device/reduction.hpp"
#include "query/reduce/strip.hpp"
#include "select/pattern.hpp"

namespace slab {

// Turns an ordinal among a cell's reduced places into one among the whole selection's.
using WholeOrdinal = FunctionRef<Index(Index)>;

// Holds a tally of one type for each of some outputs. It serves one thread at a time.
class Tallies {
 public:
  Tallies() = default;
  Tallies(const Tallies&) = delete;
  Tallies& operator=(const Tallies&) = delete;
  virtual ~Tallies() = default;

  // Starts anew, with so many outputs. It must be called first.
  virtual void reset(Index count) = 0;

  // These three make a pass, in which the lanes must stay as they are. Their outputs count from
  // `first_output`.
  virtual void begin_pass(const Lanes& lanes, Index first_output) = 0;
  virtual void add(Strips strips) = 0;
  virtual void end_pass(WholeOrdinal /*whole*/) {}

  // Each of these outputs sees the strip's first number so often. Here the strip's ordinal counts
  // in the whole selection.
  virtual void add_repeated(Interval outputs, const Strip& strip, Index times) = 0;

  // The box must have just our outputs.
  virtual void add_from_device(const DeviceTarget& target, const ReducedBox& box,
                               WholeOrdinal whole) = 0;

  // `other` comes from the same maker, and its outputs count from `first`.
  virtual void merge(Interval outputs, const Tallies& other, Index first) = 0;

  // Writes the bytes of each output's value, or of all its bins.
  virtual void get_values(Interval outputs, TallyWord* values) const = 0;
};

struct TalliesMaker {
  std::function<std::unique_ptr<Tallies>()> make;
  std::uint64_t nbytes_per_output;
};

TalliesMaker tallies_of_type(TallyType type);

}  // namespace slab
