#include "tools/common/printer.hpp"

#include <cstdio>

#include "tools/common/progress.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {

void complain(std::string_view message) {
  erase_progress();
  std::fputs(fmt::format("h5slab: {}\n", printable(message)).c_str(), stderr);
}

void Printer::report(const Error& error) {
  const bool is_within_line = !text_.empty() && text_.back() != '\n';
  flush();
  if (is_within_line && is_terminal()) std::fputs("\n", stderr);
  complain(error.what());
  has_failed_ = true;
}

void Printer::flush() {
  if (text_.empty()) return;
  if (is_terminal()) erase_progress();
  file_.write(text_);
  text_.clear();
}

void Printer::finish() {
  flush();
  file_.commit();
}

}  // namespace h5slab::tools
