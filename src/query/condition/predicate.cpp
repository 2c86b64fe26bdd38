#include "query/condition/predicate.hpp"

#include <algorithm>

namespace slab {
namespace {

Verdict verdict_of(bool some_may_pass, bool some_may_fail) {
  if (!some_may_pass) return Verdict::none;
  return some_may_fail ? Verdict::unknown : Verdict::all;
}

Verdict judge_between(const Extremes& a, Relation relation, const Extremes& b) {
  const bool has_nan = a.nan_count > 0 || b.nan_count > 0;
  if (relation != Relation::equal) {
    return verdict_of(holds(a.min, relation, b.max), has_nan || !holds(a.max, relation, b.min));
  }
  return verdict_of(a.min <= b.max && b.min <= a.max, has_nan || a.min != b.max || b.min != a.max);
}

Verdict judge_node(const PredicateNode& node, std::span<const Extremes> extremes) {
  const Extremes& own = extremes[node.operand];
  Verdict verdict = node.kind == PredicateNode::Kind::all ? Verdict::all : Verdict::none;
  if (node.kind == PredicateNode::Kind::within) {
    verdict = verdict_of(own.min <= own.max && own.min <= node.high && node.low <= own.max,
                         own.nan_count > 0 || own.min < node.low || node.high < own.max);
  } else if (node.kind == PredicateNode::Kind::between_operands) {
    verdict = judge_between(own, node.relation, extremes[node.other_operand]);
  }
  for (const PredicateNode& part : node.parts) {
    const Verdict next = judge_node(part, extremes);
    verdict =
        node.kind == PredicateNode::Kind::all ? std::min(verdict, next) : std::max(verdict, next);
  }
  return node.is_negated ? verdict_of(verdict != Verdict::all, verdict != Verdict::none) : verdict;
}

template <class Wide>
std::array<Wide, kMaskWordBits> widened_word(const Numbers& numbers, Index first) {
  std::array<Wide, kMaskWordBits> wide{};
  const Index count = std::min(kMaskWordBits, numbers.count - first);
  with_scalar_type(numbers.scalar, [&]<class T>(T /*zero*/) {
    const Byte* const data = numbers.data + first * sizeof(T);
    for (Index i = 0; i < count; ++i) wide[i] = static_cast<Wide>(load<T>(data + i * sizeof(T)));
  });
  return wide;
}

// Each pair of types would need a kernel, so both sides go by way of one type that holds them.
template <class Wide>
void mark_between(const Numbers& left, Relation relation, const Numbers& right, StripMask& mask) {
  for (Index first = 0; first < left.count; first += kMaskWordBits) {
    const auto a = widened_word<Wide>(left, first);
    const auto b = widened_word<Wide>(right, first);
    MaskWord word = 0;
    for (Index i = 0; i < kMaskWordBits; ++i) word |= MaskWord{holds(a[i], relation, b[i])} << i;
    mask[first / kMaskWordBits] = word;
  }
}

bool fits_double(const Numbers& numbers) {
  return numbers.scalar != Scalar::i64 && numbers.scalar != Scalar::u64;
}

void clear_missing(const OperandStrip& operand, StripMask& mask) {
  if (operand.validity == nullptr) return;
  for (std::size_t w = 0; w < mask.size(); ++w) mask[w] &= (*operand.validity)[w];
}

void mark_node(const PredicateNode& node, std::span<const OperandStrip> strip, StripMask& mask) {
  const Numbers& own = strip[node.operand].numbers;
  mask.fill(node.kind == PredicateNode::Kind::all ? ~MaskWord{0} : 0);
  if (node.kind == PredicateNode::Kind::within) {
    mark_within(own, node.low, node.high, mask.data());
    clear_missing(strip[node.operand], mask);
  } else if (node.kind == PredicateNode::Kind::between_operands) {
    const Numbers& other = strip[node.other_operand].numbers;
    (fits_double(own) && fits_double(other)
         ? mark_between<double>
         : mark_between<ExactNumber>)(own, node.relation, other, mask);
    clear_missing(strip[node.operand], mask);
    clear_missing(strip[node.other_operand], mask);
  }
  for (const PredicateNode& part : node.parts) {
    StripMask next;
    mark_node(part, strip, next);
    for (std::size_t w = 0; w < mask.size(); ++w) {
      mask[w] = node.kind == PredicateNode::Kind::all ? mask[w] & next[w] : mask[w] | next[w];
    }
  }
  if (!node.is_negated) return;
  for (MaskWord& word : mask) word = ~word;
}

}  // namespace

Predicate::Predicate(std::string_view condition, const Table& table)
    : root_(in_context([&] { return table.name_in_messages(); },
                       [&] { return bind_condition(condition, table, operands_); })) {}

Verdict Predicate::judge(std::span<const Extremes> extremes) const {
  return judge_node(root_, extremes);
}

void Predicate::mark(std::span<const OperandStrip> strip, StripMask& mask) const {
  mark_node(root_, strip, mask);
}

}  // namespace slab
