// Runs a conversion's steps on the host.

#include <algorithm>
#include <array>

#include "simd/vector_narrow.hpp"
#include "types/conversion.hpp"

namespace slab {
namespace {

using Kind = ConversionStep::Kind;

// Elements go through all steps in runs of this many, so that they stay in the first-level cache.
constexpr Index kRun = 512;

// Such a function takes contiguous little-endian numbers on both sides.
using ConvertRun = void (*)(const ConversionStep&, const Byte* in, Byte* out, Index count);

template <class From, class To>
void cast_run(const ConversionStep& /*step*/, const Byte* __restrict in, Byte* __restrict out,
              Index count) {
  for (Index i = 0; i < count; ++i) {
    store(out + i * sizeof(To), clamp_cast<To>(load<From>(in + i * sizeof(From))));
  }
}

template <class Word>
[[gnu::always_inline]] inline void convert_numbers(const NumberFormat& from, const NumberFormat& to,
                                                   ConversionRules rules, const Byte* in, Byte* out,
                                                   Index count) {
  for (Index i = 0; i < count; ++i) {
    NumberConverter<Word>::convert_stored(in + i * from.size, 1, from, out + i * to.size, to,
                                          rules);
  }
}

// Big-endian numbers have been swapped by the time they get here.
NumberFormat as_gathered(const NumberFormat& format) {
  return format.order == ByteOrder::big ? format.little_endian() : format;
}

template <class Word>
void number_run(const ConversionStep& step, const Byte* in, Byte* out, Index count) {
  convert_numbers<Word>(as_gathered(step.from), as_gathered(step.to), step.rules, in, out, count);
}

// With the formats known to the compiler, the same code is several times faster.
template <NumberFormat From, NumberFormat To>
[[gnu::flatten]] void known_number_run(const ConversionStep& step, const Byte* in, Byte* out,
                                       Index count) {
  convert_numbers<std::uint64_t>(From, To, step.rules, in, out, count);
}

// The processor's rules make a cast of this, so these are libhdf5's own.
void narrowing_run(const ConversionStep& step, const Byte* in, Byte* out, Index count) {
  if (!narrow_rounding_away(in, out, count)) {
    known_number_run<kFloat64, kFloat32>(step, in, out, count);
  }
}

ConvertRun choose_run(const ConversionStep& step) {
  if (step.kind == Kind::cast) {
    return with_scalar_type(step.from_scalar, [&]<class From>(From) {
      return with_scalar_type(step.to_scalar,
                              []<class To>(To) -> ConvertRun { return cast_run<From, To>; });
    });
  }
  const auto is = [&](const NumberFormat& from, const NumberFormat& to) {
    return as_gathered(step.from) == from && as_gathered(step.to) == to;
  };
  if (is(kFloat16, kFloat32)) return known_number_run<kFloat16, kFloat32>;
  if (is(kFloat16, kFloat64)) return known_number_run<kFloat16, kFloat64>;
  if (is(kBfloat16, kFloat32)) return known_number_run<kBfloat16, kFloat32>;
  if (is(kFloat32, kFloat16)) return known_number_run<kFloat32, kFloat16>;
  if (is(kFloat32, kFloat64)) return known_number_run<kFloat32, kFloat64>;
  if (is(kFloat64, kFloat32)) return narrowing_run;
  return std::max(step.from_size, step.to_size) <= 8 ? number_run<std::uint64_t>
                                                     : number_run<Uint128>;
}

Swap swap_for(const NumberFormat& format) {
  return format.order == ByteOrder::big ? Swap::yes : Swap::no;
}

// Gathers, converts and scatters, skipping the first or the last where the data already lies right.
void apply_to_numbers(const ConversionStep& step, const GatherSource& source,
                      const GatherTarget& target, Index count) {
  alignas(64) std::array<Byte, kRun * sizeof(Uint128)> gathered;
  alignas(64) std::array<Byte, kRun * sizeof(Uint128)> converted;
  const bool source_ready = source.pairs == nullptr && source.byte_step == 1 &&
                            source.step == step.from_size && swap_for(step.from) == Swap::no;
  const bool target_ready =
      target.pairs == nullptr && target.step == step.to_size && swap_for(step.to) == Swap::no;
  if (!source_ready) {
    gather(source, {gathered.data(), step.from_size}, count, step.from_size, swap_for(step.from));
  }
  choose_run(step)(step, source_ready ? source.data : gathered.data(),
                   target_ready ? target.data : converted.data(), count);
  if (!target_ready) {
    gather({converted.data(), step.to_size}, target, count, step.to_size, swap_for(step.to));
  }
}

void apply_to_text(const ConversionStep& step, const GatherSource& source,
                   const GatherTarget& target, Index count) {
  const Index most = std::min(step.from_size, step.to_size + 1);
  for (Index i = 0; i < count; ++i) {
    const auto character = [&](Index b) { return source.element(i)[b * source.byte_step]; };
    Index length = 0;
    if (step.from_padding == StringPadding::space_padded) {
      length = step.from_size;
      while (length > 0 && character(length - 1) == ' ') --length;
    } else {
      while (length < most && character(length) != 0) ++length;
    }
    if (length > step.to_size || (length == step.to_size && !step.may_fill_target)) {
      length = step.to_size - (step.to_padding == StringPadding::null_terminated ? 1 : 0);
    }
    Byte* out = target.element(i);
    for (Index b = 0; b < length; ++b) out[b] = character(b);
    std::fill(out + length, out + step.to_size,
              step.to_padding == StringPadding::space_padded ? ' ' : 0);
  }
}

// As in libhdf5, a value that has no name becomes all ones.
void apply_to_enumeration(const ConversionStep& step, const EnumTable& table,
                          const GatherSource& source, const GatherTarget& target, Index count) {
  std::vector<Byte> value(step.from_size);
  for (Index i = 0; i < count; ++i) {
    gather(source.from_element(i), {value.data(), 0}, 1, step.from_size);
    const auto found = std::ranges::lower_bound(table, value, {}, &EnumTable::value_type::first);
    if (found != table.end() && found->first == value) {
      std::ranges::copy(found->second, target.element(i));
    } else {
      std::fill_n(target.element(i), step.to_size, 0xff);
    }
  }
}

}  // namespace

void Conversion::apply_step(const ConversionStep& step, const GatherSource& source,
                            const GatherTarget& target, Index count) const {
  if (step.kind == Kind::copy) return gather(source, target, count, step.to_size);
  if (step.kind == Kind::swap) return gather(source, target, count, step.to_size, Swap::yes);
  if (step.kind == Kind::text) return apply_to_text(step, source, target, count);
  if (step.kind == Kind::clear) return spare_bits_[step.table].clear(target, count);
  if (step.kind == Kind::enumeration) {
    return apply_to_enumeration(step, tables_[step.table], source, target, count);
  }
  for (Index done = 0; done < count; done += kRun) {
    apply_to_numbers(step, source.from_element(done), target.from_element(done),
                     std::min(kRun, count - done));
  }
}

void Conversion::apply_steps(const GatherSource& source, const GatherTarget& target,
                             Index count) const {
  constexpr Index kLongArray = 16;
  const Index longest = steps_.size() == 1 && steps_[0].repeats == 1 ? count : kRun;
  for (Index done = 0; done < count; done += longest) {
    const Index run = std::min(longest, count - done);
    for (const ConversionStep& step : steps_) {
      const GatherSource from = source.from_element(done).from_byte(step.from_offset);
      const GatherTarget to = target.from_element(done).from_byte(step.to_offset);
      // A row is one item of every element, or for long arrays, every item of one element.
      for (Index i = 0; i < step.repeats && step.repeats < kLongArray; ++i) {
        apply_step(step, from.from_byte(i * step.from_size), to.from_byte(i * step.to_size), run);
      }
      for (Index i = 0; i < run && step.repeats >= kLongArray; ++i) {
        apply_step(step, {from.element(i), step.from_size * from.byte_step, from.byte_step},
                   {to.element(i), step.to_size}, step.repeats);
      }
    }
  }
}

}  // namespace slab
