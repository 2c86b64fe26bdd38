#include "query/reduce/recipe.hpp"

#include <algorithm>
#include <cmath>

#include "query/reduce/chosen_bins.hpp"
#include "query/reduce/histogram.hpp"
#include "read/transfer.hpp"

namespace slab {
namespace {

using StatisticKind = Statistic::Kind;
using TallyKind = TallyType::Kind;

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

bool is_integer(Scalar scalar) {
  return scalar < Scalar::f32;
}

bool is_unsigned(Scalar scalar) {
  return is_integer(scalar) &&
         with_scalar_type(scalar, []<class T>(T /*zero*/) { return std::is_unsigned_v<T>; });
}

Wide wide_integer_for(Scalar scalar) {
  return is_unsigned(scalar) ? Wide::unsigned_whole : Wide::signed_whole;
}

TypePtr type_of(Wide wide) {
  using Kind = NumberFormat::Kind;
  if (wide == Wide::real) return make_number_type(kFloat64);
  return make_number_type(NumberFormat::integer(
      wide == Wide::signed_whole ? Kind::signed_integer : Kind::unsigned_integer, 8));
}

bool depends_on_depth(const Statistic& statistic) {
  return statistic.kind >= StatisticKind::mean && statistic.kind <= StatisticKind::max;
}

// Turns the value of a tally that has seen `depth` numbers into the statistic's.
TallyWord finish(const Statistic& statistic, Wide wide, TallyWord value, Index depth) {
  const auto as_word = [](double x) { return std::bit_cast<TallyWord>(x); };
  if (depth == 0) return wide == Wide::real ? as_word(kNoValue) : 0;
  const auto real = std::bit_cast<double>(value);
  const auto count = static_cast<double>(depth);
  const auto variance = [&] {
    return count > statistic.ddof ? real / (count - statistic.ddof) : kNoValue;
  };
  switch (statistic.kind) {
    case StatisticKind::mean: return as_word(real / count);
    case StatisticKind::variance: return as_word(variance());
    case StatisticKind::deviation: return as_word(std::sqrt(variance()));
    default: return value;
  }
}

}  // namespace

Recipe::Recipe(std::span<const Statistic> statistics, Scalar scalar, Index output_count,
               std::optional<Index> depth)
    : scalar_(scalar), depth_(depth) {
  for (const Statistic& statistic : statistics) {
    in_context([&] { return fmt::format("statistic {}", items_.size()); },
               [&] { add(statistic, output_count); });
  }
  if (!depth && std::ranges::any_of(statistics, depends_on_depth)) {
    counts_ = share_tallies({TallyKind::count});
  }
}

void Recipe::add(const Statistic& statistic, Index output_count) {
  if (!statistic.chosen_edges.empty() && (output_count != 1 || statistic.width() < 2)) {
    fail(Cause::bad_argument, "edges can be chosen only over all axes, and for two bins or more");
  }
  const auto [tallies, wide] = tallies_for(statistic);
  const TypePtr computed = type_of(wide);
  const Datatype& type = statistic.type != nullptr ? *statistic.type : *computed;
  const Index count =
      checked_multiply(output_count, statistic.width(), Cause::limit, "the number of results");
  check_buffer(statistic.buffer.size(), Placement(count), type);
  items_.push_back({statistic, tallies, wide, Conversion(*computed, type)});
}

std::pair<std::size_t, Wide> Recipe::tallies_for(const Statistic& statistic) {
  const bool is_long = scalar_ == Scalar::i64 || scalar_ == Scalar::u64;
  const Wide ordered = is_long ? wide_integer_for(scalar_) : Wide::real;
  const auto giving = [&](Wide wide, TallyType type) {
    return std::pair(share_tallies(type), wide);
  };
  switch (statistic.kind) {
    case StatisticKind::sum:
    case StatisticKind::mean: return giving(sum_type(statistic).wide, sum_type(statistic));
    case StatisticKind::variance:
    case StatisticKind::deviation: return giving(Wide::real, {TallyKind::spread});
    case StatisticKind::min: return giving(ordered, {TallyKind::least, ordered});
    case StatisticKind::max: return giving(ordered, {TallyKind::greatest, ordered});
    case StatisticKind::argmin:
      return giving(Wide::signed_whole, {TallyKind::first_least, ordered});
    case StatisticKind::argmax:
      return giving(Wide::signed_whole, {TallyKind::first_greatest, ordered});
    case StatisticKind::count: return giving(Wide::signed_whole, {TallyKind::count});
    case StatisticKind::nan_count: return giving(Wide::signed_whole, {TallyKind::nan_count});
    case StatisticKind::histogram: break;
  }
  needs_reals_ = true;
  types_.emplace_back();
  makers_.push_back(statistic.edges.empty()
                        ? chosen_bin_tallies(statistic.width(), is_integer(scalar_))
                        : histogram_tallies(statistic.edges));
  return {makers_.size() - 1, Wide::signed_whole};
}

TallyType Recipe::sum_type(const Statistic& statistic) const {
  const Datatype* const result = statistic.type.get();
  const bool is_real = statistic.kind == StatisticKind::mean || !is_integer(scalar_) ||
                       (result != nullptr && result->type_class == TypeClass::floating);
  if (!is_real) return {TallyKind::sum, wide_integer_for(scalar_)};
  const bool has_bits_to_spare =
      scalar_ <= Scalar::u16 || (scalar_ == Scalar::f32 && result != nullptr && result->size <= 4);
  return {has_bits_to_spare ? TallyKind::sum : TallyKind::compensated_sum};
}

std::size_t Recipe::share_tallies(TallyType type) {
  const std::size_t number = std::ranges::find(types_, std::optional(type)) - types_.begin();
  if (number < types_.size()) return number;
  if (type.kind != TallyKind::count)
    (type.wide == Wide::real ? needs_reals_ : needs_wholes_) = true;
  types_.emplace_back(type);
  makers_.push_back(tallies_of_type(type));
  return number;
}

std::vector<std::unique_ptr<Tallies>> Recipe::make_tallies() const {
  std::vector<std::unique_ptr<Tallies>> all;
  all.reserve(makers_.size());
  for (const TalliesMaker& maker : makers_) all.push_back(maker.make());
  return all;
}

std::uint64_t Recipe::nbytes_per_output() const {
  std::uint64_t nbytes = 0;
  for (const TalliesMaker& maker : makers_) nbytes += maker.nbytes_per_output;
  return nbytes;
}

void Recipe::write(AllTallies tallies, Index first_output,
                   std::span<const OffsetPair> numbers) const {
  const Interval outputs{first_output, first_output + std::ssize(numbers)};
  PerLane<TallyWord> depths;
  std::fill_n(depths.begin(), outputs.size(), depth_.value_or(0));
  if (counts_) tallies[*counts_]->get_values(outputs, depths.data());
  for (const Item& item : items_) {
    const Statistic& statistic = item.statistic;
    if (statistic.kind == StatisticKind::histogram) {
      write_bins(item, *tallies[item.tallies], first_output, numbers);
      continue;
    }
    PerLane<TallyWord> values;
    tallies[item.tallies]->get_values(outputs, values.data());
    for (Index i = 0; depends_on_depth(statistic) && i < outputs.size(); ++i) {
      values[i] = finish(statistic, item.wide, values[i], static_cast<Index>(depths[i]));
    }
    item.conversion.apply({reinterpret_cast<const Byte*>(values.data()), sizeof(TallyWord)},
                          {statistic.buffer.data(), item.conversion.to_size(), numbers.data()},
                          outputs.size());
  }
}

void Recipe::write_bins(const Item& item, const Tallies& tallies, Index first_output,
                        std::span<const OffsetPair> numbers) {
  const Statistic& statistic = item.statistic;
  const Index size = item.conversion.to_size();
  std::vector<TallyWord> counts(statistic.width());
  for (Index i = 0; i < std::ssize(numbers); ++i) {
    tallies.get_values({first_output + i, first_output + i + 1}, counts.data());
    Byte* const out = statistic.buffer.data() + numbers[i].memory * statistic.width() * size;
    item.conversion.apply({reinterpret_cast<const Byte*>(counts.data()), sizeof(TallyWord)},
                          {out, size}, statistic.width());
  }
  if (!statistic.chosen_edges.empty()) get_chosen_edges(tallies, statistic.chosen_edges);
}

}  // namespace slab
