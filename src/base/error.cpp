#include "base/error.hpp"

#include <fmt/format.h>

namespace slab {

void throw_error(Cause cause, fmt::string_view format, fmt::format_args arguments) {
  throw Error(cause, fmt::vformat(format, arguments));
}

std::string quote(std::string_view text) {
  return fmt::format("{:?}", text);
}

}  // namespace slab
