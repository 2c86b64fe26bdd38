// libhdf5's encoder checks nothing: it turns NaN into a number, cuts integers to the bits that were
// asked for, and lets one large float wipe out the decimals of its neighbours. So we have our own.

#include <algorithm>
#include <array>
#include <limits>
#include <type_traits>

#include "codec/scale_offset.hpp"
#include "types/number_format.hpp"

namespace slab {
namespace {

struct ScaledChunk {
  // This holds a std::uint64_t for each number: its distance from the minimum, or kIsFill.
  Buffer steps;
  std::uint64_t minimum = 0;  // It has the form in which the header stores it.
  unsigned bits = 0;
  bool is_beyond_libhdf5 = false;

  static constexpr std::uint64_t kIsFill = ~std::uint64_t{0};
};

template <class T>
class ChunkScaler {
 public:
  ChunkScaler(const ScaleOffsetParameters& given, Bytes chunk)
      : given_(given),
        chunk_(chunk),
        fill_(load<T>(reinterpret_cast<const Byte*>(&given.fill))),
        scale_(given.scale()),
        unit_(std::pow(10.0, -static_cast<double>(given.factor))) {}

  // Returns nothing if the values would not survive, or nothing would be saved. Some versions of
  // libhdf5 cannot read a chunk that uses all bits.
  [[nodiscard]] std::optional<ScaledChunk> run() const {
    ScaledChunk scaled;
    const T least = find_least();
    Byte* const steps = scaled.steps.reset(given_.count * sizeof(std::uint64_t)).data();
    std::uint64_t most = 0;
    [[maybe_unused]] bool holds_fill = false;
    for (std::size_t i = 0; i < given_.count; ++i) {
      const T number = at(i);
      std::uint64_t distance = ScaledChunk::kIsFill;
      if (is_fill(number)) {
        holds_fill = true;
      } else {
        distance = steps_between(least, number);
        if (distance == kTooFar) return std::nullopt;
        most = std::max(most, distance);
      }
      store(steps + i * sizeof distance, distance);
    }

    scaled.bits = 64 - std::countl_zero(most + (given_.has_fill == 1 ? 1 : 0));
    if constexpr (std::is_floating_point_v<T>) {
      std::memcpy(&scaled.minimum, &least, sizeof least);
      scaled.is_beyond_libhdf5 = holds_fill && !std::isfinite(fill_);
    } else {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse,cert-str34-c): it is a number.
      scaled.minimum = static_cast<std::uint64_t>(least);
      const auto asked = static_cast<unsigned>(std::max(given_.factor, 0));
      scaled.is_beyond_libhdf5 = asked != 0 && scaled.bits > asked;
      scaled.bits = std::max(scaled.bits, asked);
    }
    // With no bits, libhdf5 stores a byte that it has not set.
    scaled.is_beyond_libhdf5 = scaled.is_beyond_libhdf5 || scaled.bits == 0;
    if (scaled.bits >= 8 * sizeof(T)) return std::nullopt;
    return scaled;
  }

 private:
  static constexpr std::uint64_t kTooFar = std::uint64_t{1} << (8 * sizeof(T) - 1);

  [[nodiscard]] T at(std::size_t i) const {
    std::array<Byte, sizeof(T)> bytes;
    std::copy_n(&chunk_[i * sizeof(T)], sizeof(T), bytes.begin());
    if (given_.is_big_endian != 0) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  // As in libhdf5, a float that is within one unit of the last decimal counts.
  [[nodiscard]] bool is_fill(T number) const {
    if (given_.has_fill != 1) return false;
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(fill_)) return std::isnan(number);
      if (std::abs(number - fill_) < static_cast<T>(unit_)) return true;
    }
    return number == fill_;
  }

  [[nodiscard]] T find_least() const {
    std::optional<T> least;
    for (std::size_t i = 0; i < given_.count; ++i) {
      const T number = at(i);
      if (!is_fill(number) && (!least || number < *least)) least = number;
    }
    return least.value_or(0);
  }

  [[nodiscard]] std::uint64_t steps_between(T least, T number) const {
    if constexpr (std::is_floating_point_v<T>) {
      const auto scale = static_cast<T>(scale_);
      const T steps = std::round(number * scale - least * scale);
      const double error = std::abs(static_cast<double>(steps / scale + least) - number);
      const double allowed = unit_ + 2.0 * std::numeric_limits<T>::epsilon() * std::abs(number);
      const bool survives = steps >= 0 && steps < static_cast<T>(kTooFar) && error <= allowed;
      return survives ? static_cast<std::uint64_t>(steps) : kTooFar;
    } else {
      using Word = std::make_unsigned_t<T>;
      const auto steps = static_cast<Word>(static_cast<Word>(number) - static_cast<Word>(least));
      return std::min<std::uint64_t>(steps, kTooFar);
    }
  }

  const ScaleOffsetParameters& given_;
  Bytes chunk_;
  T fill_;
  double scale_;
  double unit_;  // This is one unit of the last decimal.
};

std::optional<ScaledChunk> scale_chunk(const Filter& filter, Bytes chunk) {
  const auto given = ScaleOffsetParameters::of(filter);
  if (!given || !given->method_suits_type() ||
      chunk.size() != std::uint64_t{given->count} * given->nbytes) {
    return std::nullopt;
  }
  using Kind = NumberFormat::Kind;
  NumberFormat format =
      NumberFormat::integer(given->is_signed != 0 ? Kind::signed_integer : Kind::unsigned_integer,
                            static_cast<int>(given->nbytes));
  if (given->is_float != 0) format = given->nbytes == 4 ? kFloat32 : kFloat64;
  return with_scalar_type(scalar_of(format),
                          [&]<class T>(T /*zero*/) { return ChunkScaler<T>(*given, chunk).run(); });
}

// The most significant bit goes first. There is always a last byte that is not full.
Byte* pack_steps(const ScaledChunk& scaled, Byte* out) {
  std::uint64_t pending = 0;
  unsigned pending_bits = 0;
  const auto put = [&](std::uint64_t word, unsigned bits) {
    pending = pending << bits | (word & ((std::uint64_t{1} << bits) - 1));
    for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8) {
      *out++ = static_cast<Byte>(pending >> (pending_bits - 8));
    }
  };
  for (std::size_t at = 0; at < scaled.steps.size(); at += sizeof(std::uint64_t)) {
    const auto steps = load<std::uint64_t>(scaled.steps.data() + at);
    if (scaled.bits > 32) put(steps >> 32, scaled.bits - 32);
    put(steps, std::min(scaled.bits, 32U));
  }
  put(0, 8 - pending_bits);
  return out;
}

}  // namespace

Bytes encode_scale_offset(const Filter& filter, Bytes in, MutableBytes out) {
  const std::optional<ScaledChunk> scaled = scale_chunk(filter, in);
  if (!scaled) return {};
  std::ranges::fill(out.first(kScaleOffsetHeaderNbytes), 0);
  store<std::uint32_t>(out.data(), scaled->bits);
  out[4] = sizeof scaled->minimum;
  store(&out[5], scaled->minimum);
  return {out.data(), pack_steps(*scaled, &out[kScaleOffsetHeaderNbytes])};
}

bool libhdf5_can_scale(const Filter& filter, Bytes chunk) {
  const std::optional<ScaledChunk> scaled = scale_chunk(filter, chunk);
  return scaled && !scaled->is_beyond_libhdf5;
}

}  // namespace slab
