#pragma once

#include <fmt/core.h>

#include <h5slab.hpp>
#include <string>

#include "tools/common/output_file.hpp"

namespace h5slab::tools {

// Writes "h5slab: message" to standard error.
void complain(std::string_view message);

// Buffered text. What was not finished is lost.
class Printer {
 public:
  explicit Printer(const std::string& path = "-") : file_(path) {}

  void write(std::string_view text) {
    if (text_.size() + text.size() > kBufferNbytes) flush();
    if (text.size() > kBufferNbytes) return file_.write(text);
    text_ += text;
  }
  void write(char character) {
    if (text_.size() >= kBufferNbytes) flush();
    text_ += character;
  }
  template <class... Args>
  void print(fmt::format_string<const Args&...> format, const Args&... args) {
    write(fmt::format(format, args...));
  }

  // Runs `action`. If it fails on the input, that is reported after the text so far, and the
  // command can go on with the next object.
  template <class Action>
  void attempt(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      report(error);
    }
  }
  void report(const Error& error);
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  [[nodiscard]] bool is_terminal() const { return file_.is_terminal(); }

  // A pipe may lead to a pager, over which a progress bar would be drawn.
  [[nodiscard]] bool may_be_on_screen() const { return is_terminal() || file_.is_pipe(); }

  void flush();
  void finish();

 private:
  static constexpr std::size_t kBufferNbytes = 1 << 16;

  OutputFile file_;
  std::string text_;
  bool has_failed_ = false;
};

}  // namespace h5slab::tools
