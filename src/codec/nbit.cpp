// Filter 5 stores only the significant bits of each number. The parameters are their own count,
// whether there is nothing to drop, the number of elements, and then a description of the type. The
// format specification only names the filter, so we follow libhdf5's H5Znbit.c.

#include <algorithm>
#include <bit>
#include <span>

#include "base/error.hpp"
#include "codec/known_filters.hpp"

namespace slab {
namespace {

constexpr std::size_t kNbitPrefixCount = 3;

// Turns the description into fields.
class NbitType {
 public:
  explicit NbitType(std::span<const std::uint32_t> description) : rest_(description) {
    nbytes = add_part(0, 0);
  }

  std::vector<PackedField> fields;
  std::uint64_t nbytes;

 private:
  static constexpr int kMaxDepth = 1024;
  static constexpr std::size_t kMaxFields = std::size_t{1} << 22;

  std::uint64_t next() {
    if (rest_.empty()) fail(Cause::corrupt, "the parameters end within the type");
    return std::exchange(rest_, rest_.subspan(1))[0];
  }

  // Adds the fields of the next part of the type, and returns its size.
  std::uint64_t add_part(std::uint64_t offset, int depth) {
    const std::uint64_t kind = next();
    const std::uint64_t size = next();
    if (kind < 1 || kind > 4 || size == 0 || depth > kMaxDepth) {
      fail(Cause::corrupt, "there is no part of kind {} and {} bytes at depth {}", kind, size,
           depth);
    }
    if (kind == 1) {
      const bool is_big_endian = next() != 0;
      const std::uint64_t precision = next();
      add_number(offset, size, is_big_endian, precision, next());
    } else if (kind == 2) {
      add_array(offset, size, depth);
    } else if (kind == 3) {
      for (std::uint64_t left = next(); left > 0; --left) add_part(offset + next(), depth + 1);
    } else {
      add_number(offset, size, true, 8 * size, 0);  // Bytes that are kept whole, in their order.
    }
    return size;
  }

  // Adds a number as words of 1, 2, 4 or 8 bytes, from the most significant down.
  void add_number(std::uint64_t offset, std::uint64_t size, bool is_big_endian,
                  std::uint64_t precision, std::uint64_t lowest_bit) {
    if (lowest_bit + precision > 8 * size) {
      fail(Cause::corrupt, "{} bits at bit {} do not fit in {} bytes", precision, lowest_bit, size);
    }
    for (std::uint64_t top = size; 8 * top > lowest_bit;) {
      const std::uint64_t width = std::bit_floor(std::min<std::uint64_t>(top, 8));
      const std::uint64_t bottom = top - width;
      const std::uint64_t low = std::max(lowest_bit, 8 * bottom);
      const std::uint64_t high = std::clamp(lowest_bit + precision, low, 8 * top);
      add(offset + (is_big_endian ? size - top : bottom),
          {0, static_cast<std::uint8_t>(width), static_cast<std::uint8_t>(high - low),
           static_cast<std::uint8_t>(low - 8 * bottom), is_big_endian});
      top = bottom;
    }
  }

  void add_array(std::uint64_t offset, std::uint64_t size, int depth) {
    const std::size_t first = fields.size();
    const std::uint64_t item_nbytes = add_part(offset, depth + 1);
    const std::size_t end = fields.size();
    for (std::uint64_t at = item_nbytes; at + item_nbytes <= size && first < end;
         at += item_nbytes) {
      for (std::size_t i = first; i < end; ++i) add(fields[i].offset + at, fields[i]);
    }
  }

  void add(std::uint64_t offset, PackedField field) {
    if (offset >> 32 != 0) fail(Cause::corrupt, "a field cannot lie at byte {}", offset);
    if (fields.size() == kMaxFields) {
      fail(Cause::limit, "an element has more than {} parts", kMaxFields);
    }
    field.offset = static_cast<std::uint32_t>(offset);
    fields.push_back(field);
  }

  std::span<const std::uint32_t> rest_;
};

Unpacker open_nbit(const Filter& filter, Bytes in) {
  const std::span parameters(filter.parameters);
  if (parameters.size() < kNbitPrefixCount || parameters[0] != parameters.size()) {
    fail(Cause::corrupt, "its {} parameters do not start with their count", parameters.size());
  }
  NbitType type(parameters.subspan(kNbitPrefixCount));
  return {in, parameters[2], static_cast<Index>(type.nbytes), std::move(type.fields)};
}

}  // namespace

constinit const Codec kNbit{
    .encoded_bound = compressor_bound,
    .decode = [](const Filter& filter, Bytes in,
                 MutableBytes out) { return unpack_all(open_nbit(filter, in), out); },
    .does_nothing =
        [](const Filter& filter) {
          return filter.parameters.size() > 1 && filter.parameters[1] != 0;
        },
    .open_packed = open_nbit};

}  // namespace slab
