// Splits a condition into tokens.
#pragma once

#include <string>
#include <string_view>

#include "query/numbers.hpp"

namespace slab {

enum class TokenKind : std::uint8_t {
  end,
  name,
  number,
  plus,
  minus,
  open,
  close,
  word_and,
  word_or,
  word_not,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  other,
};

struct ConditionToken {
  TokenKind kind = TokenKind::end;
  std::size_t begin = 0;  // These two count bytes of the condition.
  std::size_t end = 0;
  std::string name{};      // A number that is a word, such as "inf", has a name too.
  ExactNumber number = 0;  // It is never negative: a sign is a token of its own.
};

// Returns the first token from byte `at` on.
ConditionToken next_token(std::string_view condition, std::size_t at);

// Returns the start of a message about this byte, with the text around it.
std::string describe_place(std::string_view condition, std::size_t at);

}  // namespace slab
