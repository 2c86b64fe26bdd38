#include "tools/common/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

bool is_on_screen = false;

}  // namespace

Progress::Progress(std::string_view label, double total, bool is_wanted)
    : total_(total), is_shown_(is_wanted && total > 0 && ::isatty(STDERR_FILENO) != 0) {
  if (is_shown_) label_ = printable(label);
}

Progress::~Progress() {
  erase_progress();
}

void Progress::advance(std::uint64_t amount) {
  constexpr std::size_t kBarColumns = 24;
  done_ += static_cast<double>(amount);
  if (!is_shown_ || done_ == 0 || Clock::now() < next_) return;
  next_ = Clock::now() + std::chrono::milliseconds(100);
  const double share = std::min(done_ / total_, 1.0);
  const double seconds_left =
      std::chrono::duration<double>(Clock::now() - start_).count() * (1 / share - 1);
  const std::string line =
      fmt::format("[{:<{}}] {:3.0f}% {:4.0f} s left  {}",
                  std::string(static_cast<std::size_t>(share * kBarColumns), '#'), kBarColumns,
                  100 * share, seconds_left, label_);
  // A line that wraps could not be erased.
  std::fputs(fmt::format("\r{:.{}}\x1b[K", line, terminal_size(STDERR_FILENO).columns - 1).c_str(),
             stderr);
  is_on_screen = true;
}

void Progress::set(std::uint64_t done, std::uint64_t total) {
  done_ = static_cast<double>(done);
  total_ = static_cast<double>(total);
  advance(0);
}

h5slab_read_options Progress::watching(h5slab_read_options options) {
  if (!is_shown_) return options;
  options.progress_context = this;
  options.progress = [](std::uint64_t done, std::uint64_t total, void* self) {
    static_cast<Progress*>(self)->set(done, total);
    return 0;
  };
  return options;
}

void erase_progress() {
  if (std::exchange(is_on_screen, false)) std::fputs("\r\x1b[K", stderr);
}

TerminalSize terminal_size(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0) {
    return {};
  }
  return {size.ws_col, size.ws_row};
}

}  // namespace h5slab::tools
