// Any text must give either a condition that reads back the same when it is written out, or an
// error that is safe to print and names a place in the text.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "query/condition/condition.hpp"

namespace {

using slab::Condition;

std::string text_of(const slab::Term& term) {
  if (!term.name) {
    const bool is_whole = std::abs(term.number) < 0x1p64L && term.number == std::trunc(term.number);
    const char* const sign = term.number < 0 ? "-" : "";
    const slab::ExactNumber size = std::abs(term.number);
    return is_whole ? fmt::format("{}{}", sign, static_cast<std::uint64_t>(size))
                    : fmt::format("{}{}", sign, static_cast<double>(size));
  }
  std::string text = "`";
  for (const char c : *term.name) text.append(c == '`' ? 2 : 1, c);
  return text + "`";
}

std::string text_of(const Condition& condition) {
  std::string text = condition.is_negated ? "not " : "";
  switch (condition.kind) {
    case Condition::Kind::is_true: return text + text_of(condition.left);
    case Condition::Kind::is_nan: return text + "isnan(" + text_of(condition.left) + ")";
    case Condition::Kind::comparison:
      return text + text_of(condition.left) +
             std::array{"<", "<=", "=="}.at(static_cast<int>(condition.relation)) +
             text_of(condition.right);
    default: break;
  }
  for (const char* joint = "("; const Condition& part : condition.parts) {
    text += joint + text_of(part);
    joint = condition.kind == Condition::Kind::all ? " and " : " or ";
  }
  return text + ")";
}

bool is_sound(std::string_view message, std::size_t text_nbytes) {
  constexpr std::string_view kPlace = ", at character ";
  const std::size_t at = message.find(kPlace);
  return at != std::string_view::npos && message.size() < 10 * text_nbytes + 200 &&
         std::ranges::none_of(message, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* input, std::size_t nbytes) {
  std::string written;
  try {
    written = text_of(slab::parse_condition(slab::as_text({input, nbytes})));
    if (text_of(slab::parse_condition(written)) != written) std::abort();
  } catch (const slab::Error& error) {
    // Written out, it has more brackets.
    const bool may_fail = written.empty() || error.cause() == slab::Cause::limit;
    if (!may_fail || !is_sound(error.what(), std::max(nbytes, written.size()))) std::abort();
  }
  return 0;
}
