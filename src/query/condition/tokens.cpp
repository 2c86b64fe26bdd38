#include "query/condition/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>

namespace slab {
namespace {

using Spelling = std::pair<std::string_view, TokenKind>;

// Besides Python's symbols, these are those of NumPy, C and SQL, and what a word processor makes of
// them. Of two that start alike, the longer comes first.
constexpr auto kSymbols = std::to_array<Spelling>({
    {"<=", TokenKind::less_equal},    {"\u2264", TokenKind::less_equal},
    {">=", TokenKind::greater_equal}, {"\u2265", TokenKind::greater_equal},
    {"!=", TokenKind::not_equal},     {"<>", TokenKind::not_equal},
    {"\u2260", TokenKind::not_equal}, {"==", TokenKind::equal},
    {"=", TokenKind::equal},          {"<", TokenKind::less},
    {">", TokenKind::greater},        {"&&", TokenKind::word_and},
    {"&", TokenKind::word_and},       {"||", TokenKind::word_or},
    {"|", TokenKind::word_or},        {"!", TokenKind::word_not},
    {"~", TokenKind::word_not},       {"(", TokenKind::open},
    {")", TokenKind::close},          {"+", TokenKind::plus},
    {"-", TokenKind::minus},          {"\u2212", TokenKind::minus},
    {"\u2013", TokenKind::minus},
});

constexpr auto kKeywords = std::to_array<Spelling>(
    {{"and", TokenKind::word_and}, {"or", TokenKind::word_or}, {"not", TokenKind::word_not}});

constexpr auto kConstants = std::to_array<std::pair<std::string_view, ExactNumber>>(
    {{"inf", kInfinity},
     {"nan", std::numeric_limits<ExactNumber>::quiet_NaN()},
     {"true", 1},
     {"false", 0}});

constexpr auto kSpaces = std::to_array<std::string_view>(
    {" ", "\t", "\n", "\r", "\u00a0", "\u2009", "\u200b", "\u202f", "\u3000", "\ufeff"});

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}

bool continues_character(char c) {
  return (c & 0xc0) == 0x80;
}

std::size_t space_length(std::string_view text) {
  for (const std::string_view space : kSpaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

const Spelling* symbol_at(std::string_view text) {
  for (const Spelling& symbol : kSymbols) {
    if (text.starts_with(symbol.first)) return &symbol;
  }
  return nullptr;
}

// Returns the length of the name or the number that `text` starts with.
std::size_t word_length(std::string_view text) {
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const std::string_view rest = text.substr(length);
    const bool is_letter = (c & 0x80) != 0 ? space_length(rest) == 0 && symbol_at(rest) == nullptr
                                           : (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    if (!is_letter && !is_decimal_digit(c) && c != '_' && c != '.') break;
  }
  return length;
}

std::string in_lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c |= 0x20;
  }
  return lower;
}

// As in Python, an integer is exact, and any other number is a double.
std::optional<ExactNumber> number_from(std::string_view word) {
  std::string text = in_lower_case(word);
  std::erase(text, '_');
  const bool is_hexadecimal = text.starts_with("0x");
  const char* const first = text.data() + (is_hexadecimal ? 2 : 0);
  const char* const last = text.data() + text.size();
  std::uint64_t integer = 0;
  const auto as_integer = std::from_chars(first, last, integer, is_hexadecimal ? 16 : 10);
  if (as_integer.ec == std::errc() && as_integer.ptr == last) return integer;
  double real = 0;
  const auto as_real = std::from_chars(first, last, real);
  if (is_hexadecimal || as_real.ptr != last) return std::nullopt;
  if (as_real.ec == std::errc()) return real;
  const bool is_tiny = text.find('e') != std::string::npos
                           ? text.find("e-") != std::string::npos
                           : text.find_first_not_of('0') == text.find('.');
  return is_tiny ? 0 : kInfinity;
}

ConditionToken number_token(std::string_view condition, std::size_t at) {
  std::size_t end = at + word_length(condition.substr(at));
  if ((condition[end - 1] | 0x20) == 'e' && condition.find_first_of("+-", end) == end) {
    end += 1 + word_length(condition.substr(end + 1));
  }
  const std::optional<ExactNumber> number = number_from(condition.substr(at, end - at));
  return {number ? TokenKind::number : TokenKind::other, at, end, {}, number.value_or(0)};
}

ConditionToken word_token(std::string_view word, std::size_t at) {
  const std::size_t end = at + word.size();
  const std::string lower = in_lower_case(word);
  for (const auto& [spelling, kind] : kKeywords) {
    if (lower == spelling) return {kind, at, end};
  }
  for (const auto& [spelling, number] : kConstants) {
    if (lower == spelling) return {TokenKind::number, at, end, std::string(word), number};
  }
  return {TokenKind::name, at, end, std::string(word)};
}

// Within a quoted name, two backquotes stand for one.
ConditionToken quoted_token(std::string_view condition, std::size_t at) {
  std::string name;
  for (std::size_t i = at + 1; i < condition.size(); ++i) {
    if (condition[i] == '`' && condition.substr(++i, 1) != "`") {
      return {TokenKind::name, at, i, std::move(name)};
    }
    name += condition[i];
  }
  fail(Cause::bad_argument, "{}: this backquote is never closed", describe_place(condition, at));
}

}  // namespace

ConditionToken next_token(std::string_view condition, std::size_t at) {
  while (const std::size_t length = space_length(condition.substr(at))) at += length;
  const std::string_view rest = condition.substr(at);
  if (rest.empty()) return {TokenKind::end, at, at};
  if (const Spelling* symbol = symbol_at(rest)) {
    return {symbol->second, at, at + symbol->first.size()};
  }
  if (rest[0] == '`') return quoted_token(condition, at);
  if (is_decimal_digit(rest[0]) || rest[0] == '.') return number_token(condition, at);
  const std::size_t length = word_length(rest);
  return length > 0 ? word_token(rest.substr(0, length), at)
                    : ConditionToken{TokenKind::other, at, at + 1};
}

std::string describe_place(std::string_view condition, std::size_t at) {
  constexpr std::size_t kContextNbytes = 60;
  const auto character_start = [&](std::size_t i) {
    while (i > 0 && i < condition.size() && continues_character(condition[i])) --i;
    return std::min(i, condition.size());
  };
  const std::size_t begin = character_start(at - std::min(at, kContextNbytes));
  const std::size_t end = character_start(at + kContextNbytes);
  const std::string_view before = condition.substr(0, at);
  return fmt::format("condition {}{}{}, at character {}", begin > 0 ? "..." : "",
                     quote(condition.substr(begin, end - begin)),
                     end < condition.size() ? "..." : "",
                     std::ssize(before) - std::ranges::count_if(before, continues_character) + 1);
}

}  // namespace slab
