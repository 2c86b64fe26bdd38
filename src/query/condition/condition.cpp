#include "query/condition/condition.hpp"

#include <algorithm>
#include <utility>

#include "query/condition/tokens.hpp"

namespace slab {
namespace {

bool is_relation(TokenKind kind) {
  return kind >= TokenKind::less && kind <= TokenKind::not_equal;
}

Condition make_comparison(Term left, TokenKind kind, Term right) {
  if (kind == TokenKind::greater || kind == TokenKind::greater_equal) std::swap(left, right);
  Relation relation = Relation::less_equal;
  if (kind == TokenKind::less || kind == TokenKind::greater) relation = Relation::less;
  if (kind == TokenKind::equal || kind == TokenKind::not_equal) relation = Relation::equal;
  return {Condition::Kind::comparison,
          kind == TokenKind::not_equal,
          {},
          std::move(left),
          relation,
          std::move(right)};
}

Condition without_lone_join(Condition joined) {
  if (joined.parts.size() == 1) return std::move(joined.parts[0]);
  return joined;
}

class ConditionParser {
 public:
  ConditionParser(std::string_view text, std::span<const Datatype::Field> columns)
      : text_(text), columns_(columns), token_(token_at(0)) {}

  Condition whole() {
    Condition result = joined(Condition::Kind::any, 0);
    if (token_.kind != TokenKind::end) reject(R"("and", "or" or the end)");
    return result;
  }

 private:
  [[nodiscard]] ConditionToken token_at(std::size_t at) const {
    ConditionToken token = next_token(text_, at);
    if (!token.name.empty() &&
        std::ranges::count(columns_, token.name, &Datatype::Field::name) > 0) {
      token.kind = TokenKind::name;
    }
    return token;
  }

  ConditionToken advance() { return std::exchange(token_, token_at(token_.end)); }

  bool accept(TokenKind kind) {
    if (token_.kind != kind) return false;
    advance();
    return true;
  }

  [[noreturn]] void reject(const char* expected) const {
    constexpr std::size_t kShownNbytes = 60;
    const std::string_view found = text_.substr(token_.begin, token_.end - token_.begin);
    fail(Cause::bad_argument, "{}: expected {}, found {}", describe_place(text_, token_.begin),
         expected, found.empty() ? "the end" : quote(found.substr(0, kShownNbytes)));
  }

  Condition joined(Condition::Kind kind, int depth) {
    const bool is_any = kind == Condition::Kind::any;
    Condition result{kind};
    do {
      result.parts.push_back(is_any ? joined(Condition::Kind::all, depth) : negation(depth));
    } while (accept(is_any ? TokenKind::word_or : TokenKind::word_and));
    return without_lone_join(std::move(result));
  }

  Condition negation(int depth) {
    if (depth > kMaxConditionDepth) {
      fail(Cause::limit, "{}: brackets and negations may nest {} deep",
           describe_place(text_, token_.begin), kMaxConditionDepth);
    }
    if (accept(TokenKind::word_not)) {
      Condition result = negation(depth + 1);
      result.is_negated = !result.is_negated;
      return result;
    }
    if (!accept(TokenKind::open)) return chain();
    Condition result = joined(Condition::Kind::any, depth + 1);
    if (!accept(TokenKind::close)) reject(R"-("and", "or" or ")")-");
    return result;
  }

  Condition chain() {
    Term left = term();
    if (left.name && token_.kind == TokenKind::open) return call(left);
    const bool may_end_here = token_.kind == TokenKind::end || token_.kind == TokenKind::close ||
                              token_.kind == TokenKind::word_and ||
                              token_.kind == TokenKind::word_or;
    if (left.name && may_end_here) return {.kind = Condition::Kind::is_true, .left = left};
    if (!is_relation(token_.kind)) reject("one of < <= > >= == !=");
    Condition result{Condition::Kind::all};
    while (is_relation(token_.kind)) {
      const TokenKind kind = advance().kind;
      const Term right = term();
      result.parts.push_back(make_comparison(std::exchange(left, right), kind, right));
    }
    return without_lone_join(std::move(result));
  }

  Condition call(const Term& function) {
    if (function.name != "isnan") {
      fail(Cause::bad_argument, "{}: the only function is isnan, found {}",
           describe_place(text_, function.at), quote(*function.name));
    }
    advance();
    if (token_.kind != TokenKind::name) reject("a column");
    Condition result{.kind = Condition::Kind::is_nan, .left = term()};
    if (!accept(TokenKind::close)) reject("\")\"");
    return result;
  }

  Term term() {
    const std::size_t at = token_.begin;
    if (token_.kind == TokenKind::name) return {advance().name, 0, at};
    const bool is_negative = token_.kind == TokenKind::minus;
    const bool has_sign = accept(TokenKind::minus) || accept(TokenKind::plus);
    if (token_.kind != TokenKind::number) reject(has_sign ? "a number" : "a column or a number");
    const ExactNumber number = advance().number;
    return {{}, is_negative ? -number : number, at};
  }

  std::string_view text_;
  std::span<const Datatype::Field> columns_;
  ConditionToken token_;
};

}  // namespace

Condition parse_condition(std::string_view text, std::span<const Datatype::Field> columns) {
  return ConditionParser(text, columns).whole();
}

}  // namespace slab
