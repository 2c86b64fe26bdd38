#include "support/validity_checks.hpp"

#include <algorithm>
#include <cmath>

namespace test {
namespace {

constexpr std::uint32_t kUntouchedWord = 0xa5a5a5a5;

// With one more word, which must stay as it is.
std::vector<std::uint32_t> mask_of(const std::vector<bool>& bits) {
  std::vector<std::uint32_t> words((bits.size() + 31) / 32);
  for (std::size_t i = 0; i < bits.size(); ++i) words[i / 32] |= (bits[i] ? 1U : 0U) << i % 32;
  words.push_back(kUntouchedWord);
  return words;
}

void add_some_filters(Random& random, hid_t creation) {
  switch (random.below(4)) {
    case 0: return shuffle_and_deflate(creation);
    case 1: ok(H5Pset_scaleoffset(creation, H5Z_SO_INT, 0)); return;
    default: return;
  }
}

// Writes about two chunks in three. Returns for each element whether it is valid.
std::vector<bool> write_with_gaps(Random& random, hid_t x, const Extents& shape,
                                  const Extents& chunk, std::optional<int> fill) {
  std::vector<bool> valid(peer::product(shape));
  const std::uint64_t rarity = random.one_of({1, 3, 50});
  for (std::uint64_t row = 0; row < shape[0]; row += chunk[0]) {
    for (std::uint64_t column = 0; column < shape[1]; column += chunk[1]) {
      if (random.one_in(3)) continue;
      const Extents count{std::min(chunk[0], shape[0] - row),
                          std::min(chunk[1], shape[1] - column)};
      std::vector<int> values(peer::product(count));
      for (std::size_t i = 0; i < values.size(); ++i) {
        // Others differ from the fill value in one byte, and clamp to the same small integer.
        values[i] = fill.value_or(0) + (random.one_in(rarity) ? 0 : random.one_of({1, 256, 512}));
        valid[(row + i / count[1]) * shape[1] + column + i % count[1]] = values[i] != fill;
      }
      peer::write_box(x, {row, column}, count, values.data(), H5T_NATIVE_INT);
    }
  }
  return valid;
}

}  // namespace

void check_random_validity(Random& random, const Reader& read) {
  const std::uint64_t longest = random.one_in(8) ? 3000 : 100;
  const Extents shape{random.skewed(60), random.between(1, longest)};
  const Extents chunk{random.between((shape[0] + 7) / 8, shape[0]),
                      random.between((shape[1] + 19) / 20, shape[1])};
  const std::optional<int> fill = random.one_in(4) ? std::nullopt : std::optional(1000);
  const hid_t stored = random.one_of({H5T_STD_I16LE, H5T_STD_I32BE, H5T_STD_I64LE});
  const auto tweak = [&](hid_t creation) {
    if (fill) ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &*fill));
    add_some_filters(random, creation);
  };
  std::vector<bool> valid;
  const Sample sample([&](hid_t file) {
    const Id x = peer::create_dataset(
        file, "x", {.type = stored, .shape = shape, .chunks = chunk, .tweak = tweak});
    valid = write_with_gaps(random, x, shape, chunk, fill);
  });
  CAPTURE(shape, chunk, fill.has_value());

  for (int i = 0; i < 3; ++i) {
    const TwinSpace file = random_selection(random, shape);
    std::optional<TwinSpace> memory;
    if (random.one_in(3)) memory = random_memory_selection(random, file.count());
    std::vector<bool> bits;
    for (const std::int64_t offset : peer::selected_offsets(file.theirs)) {
      bits.push_back(valid[offset]);
    }
    const std::vector<std::uint32_t> expected = mask_of(bits);
    std::vector<std::uint32_t> found(expected.size(), kUntouchedWord);
    auto options = h5slab::defaults<h5slab_read_options>();
    options.threads = 4;
    require_same_read(sample, file, memory ? &*memory : nullptr,
                      number_types().at(random.one_of({0, 2, 6, 8})),
                      [&](const h5slab::Dataset& dataset, h5slab::Read how, ByteVector& buffer) {
                        how.options = &options;
                        how.validity = found;
                        read(dataset, how, buffer);
                      });
    REQUIRE(found == expected);
  }
}

void check_validity_of_special_values(const Reader& read) {
  struct Record {
    std::int8_t flag;
    double level;
  };
  const Id type(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
  ok(H5Tinsert(type, "flag", offsetof(Record, flag), H5T_NATIVE_INT8));
  ok(H5Tinsert(type, "level", offsetof(Record, level), H5T_NATIVE_DOUBLE));
  const Record fill{-1, NAN};
  const std::vector<Record> values{{-1, NAN}, {-1, 2}, {3, NAN}, {3, 2}};
  ByteVector bytes(values.size() * sizeof(Record), 0x77);  // In the padding.
  for (std::size_t i = 0; i < values.size(); ++i) {
    bytes[i * sizeof(Record)] = values[i].flag;
    std::memcpy(&bytes[i * sizeof(Record) + offsetof(Record, level)], &values[i].level,
                sizeof(double));
  }
  const Sample sample([&](hid_t file) {
    const auto tweak = [&](hid_t creation) { ok(H5Pset_fill_value(creation, type, &fill)); };
    peer::write_all(peer::create_dataset(file, "x", {.type = type, .shape = {4}, .tweak = tweak}),
                    bytes.data());
  });
  const h5slab::Dataset x = sample.open();
  const auto mask_for = [&](const h5slab::Type& memory_type) {
    std::uint32_t word = kUntouchedWord;
    read(x, {.memory_type = &memory_type, .validity = {&word, 1}}, bytes);
    return word;
  };
  CHECK(mask_for(x.type()) == 0b1110);
  CHECK(mask_for(x.type().select_fields({"level"})) == 0b1010);
  CHECK(mask_for(x.type().select_fields({"flag"})) == 0b1100);
}

}  // namespace test
