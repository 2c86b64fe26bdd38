// Errors. Inside the library they are exceptions; the C boundary turns them into statuses.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace slab {

// The values are those of h5slab_status.
enum class Cause : std::uint8_t {
  bad_argument = 1,
  no_file,
  not_hdf5,
  truncated,
  corrupt,
  not_found,
  out_of_range,
  short_buffer,
  unsupported,
  io,
  locked,
  forbidden,
  stale,
  limit,
  no_memory,
  no_device,
  device_fault,
  cancelled,
  internal,
  exists,
  denied,
};

class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

  // Returns whether the failure says nothing about the file, so that the same call may yet succeed.
  [[nodiscard]] bool is_transient() const {
    return cause_ == Cause::io || cause_ == Cause::no_memory || cause_ == Cause::denied ||
           cause_ == Cause::stale || cause_ == Cause::cancelled;
  }

 private:
  Cause cause_;
};

// fmt 9 has only the conversion, and fmt 12 deprecates it.
constexpr fmt::string_view text_of_format(const auto& format) {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

// It is out of line, so that a check costs its caller little code.
[[noreturn]] void throw_error(Cause cause, fmt::string_view format, fmt::format_args arguments);

template <class... Args>
[[noreturn]] [[gnu::cold]] [[gnu::noinline]] void fail(Cause cause,
                                                       fmt::format_string<const Args&...> format,
                                                       const Args&... arguments) {
  throw_error(cause, text_of_format(format), fmt::make_format_args(arguments...));
}

// Runs `action`. If it fails, the message gains the prefix that `where` returns.
template <class Where, class Action>
decltype(auto) in_context(const Where& where, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw Error(error.cause(), where() + ": " + error.what());
  }
}

// Puts text from a user or a file in quotes, with control characters and broken UTF-8 escaped.
// All such text passes through here on its way into a message.
std::string quote(std::string_view text);

}  // namespace slab
