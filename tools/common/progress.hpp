#pragma once

#include <h5slab.h>

#include <chrono>
#include <cstdint>
#include <string>

namespace h5slab::tools {

// A bar on standard error, if that is a terminal and the work takes long.
class Progress {
 public:
  // `label` may come from a file.
  Progress(std::string_view label, double total = 1, bool is_wanted = true);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(std::uint64_t amount);

  // For the library's progress callbacks, which know the total themselves.
  void set(std::uint64_t done, std::uint64_t total);

  // Returns the options with a callback that moves this bar.
  h5slab_read_options watching(h5slab_read_options options);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  double total_;
  double done_ = 0;
  bool is_shown_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_ + std::chrono::milliseconds(400);
};

// Makes room for other output. The bar comes back by itself.
void erase_progress();

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

// The defaults if it is no terminal.
TerminalSize terminal_size(int descriptor);

}  // namespace h5slab::tools
