#pragma once

#include <list>

#include "write/session/editor.hpp"

namespace slab {

// libhdf5 completes a new dataset's type, filters and fill value, and parsing them back takes a
// flush. A precedent is a dataset that was made from a like spec, and has been parsed. It tells
// what libhdf5 will make of the next, and that it accepts those parts.
class Precedents {
 public:
  // Returns whether such a dataset can have a precedent, or be one.
  static bool apply_to(const DatasetSpec& spec);

  void add(const DatasetSpec& spec, const DatasetHeader& parsed);
  void clear() { known_.clear(); }

  // Returns the header that the dataset will have, but for its address and its kind of index.
  [[nodiscard]] std::optional<DatasetHeader> predict(const DatasetSpec& spec);

 private:
  struct Precedent {
    DatasetSpec spec;
    DatasetHeader header;
  };

  std::list<Precedent> known_;  // The most recently used comes first.
};

}  // namespace slab
