#pragma once

#include <h5slab.h>

#include <string>

namespace h5slab::tools {

// The memory file in which the preloaded library counts reads and writes.
class Tallies {
 public:
  Tallies();
  Tallies(const Tallies&) = delete;
  Tallies& operator=(const Tallies&) = delete;
  ~Tallies();

  // Returns the path by which other processes can open it, for as long as this object lives.
  [[nodiscard]] std::string path() const;

  [[nodiscard]] std::string report() const;

 private:
  int file_;
};

}  // namespace h5slab::tools
