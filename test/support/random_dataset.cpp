#include "support/random_dataset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "support/zoo.hpp"

namespace test {
namespace {

bool is_float(hid_t type) {
  return H5Tget_class(type) == H5T_FLOAT;
}

void add_random_filters(Random& random, hid_t creation, std::string& description) {
  const auto pipeline = random.one_of<std::string>(
      {"", "", "", "d", "sd", "sd", "s", "f", "sdf", "fsd", "fs", "dd", "ds"});
  for (const char filter : pipeline) {
    if (filter == 's') ok(H5Pset_shuffle(creation));
    if (filter == 'd') ok(H5Pset_deflate(creation, static_cast<unsigned>(random.below(2))));
    if (filter == 'f') ok(H5Pset_fletcher32(creation));
  }
  description += " filters '" + pipeline + "'";
}

peer::DatasetSpec random_spec(Random& random, std::string& description) {
  const std::vector<NumberType> types = number_types();
  const NumberType& type = types[random.below(types.size())];
  peer::DatasetSpec spec{
      .type = random.one_in(3) ? type.big : type.little,
      .shape = random_shape(random, random.one_in(8) ? 500000 : random.skewed(20000) + 30)};
  const std::uint64_t size = peer::product(spec.shape);
  const bool is_chunked = !random.one_in(5);
  for (std::uint64_t chunk_count = size + 1;
       is_chunked && chunk_count > std::min<std::uint64_t>(size, 3000);) {
    spec.chunks.clear();
    spec.max_shape.clear();
    chunk_count = 1;
    for (const std::uint64_t extent : spec.shape) {
      const std::uint64_t spare = spec.shape.size() < 6 ? random.below(3) : 0;
      spec.chunks.push_back(random.one_in(2) ? random.skewed(extent + spare)
                                             : random.between(1, extent + spare));
      spec.max_shape.push_back(random.one_in(4) ? H5S_UNLIMITED : extent + spare);
      chunk_count *= (extent - 1) / spec.chunks.back() + 1;
    }
  }
  description = fmt::format("type {}{} shape {} chunks {} max {}", static_cast<int>(type.native),
                            spec.type == type.big ? " big-endian" : "", spec.shape, spec.chunks,
                            spec.max_shape);
  spec.tweak = [&random, &description, is_chunked, size](hid_t creation) {
    const int fill = static_cast<int>(random.below(100));
    if (random.one_in(2)) ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
    if (is_chunked) add_random_filters(random, creation, description);
    if (random.one_in(5)) ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    if (!is_chunked && size < 4000 && random.one_in(2)) ok(H5Pset_layout(creation, H5D_COMPACT));
  };
  return spec;
}

// Floats stay within every integer type, since libhdf5 is no reference outside.
ByteVector random_elements(Random& random, hid_t type, std::uint64_t count) {
  if (!is_float(type)) return random.bytes(count * H5Tget_size(type));
  ByteVector bytes((count + 1) * sizeof(double));
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(double)) {
    const double value = static_cast<double>(random.bits()) * 0x1p-64 * 127;
    std::memcpy(&bytes[at], &value, sizeof value);
  }
  const Id native(H5Tget_native_type(type, H5T_DIR_ASCEND));
  ok(H5Tconvert(H5T_NATIVE_DOUBLE, native, count, bytes.data(), nullptr, H5P_DEFAULT));
  ok(H5Tconvert(native, type, count, bytes.data(), nullptr, H5P_DEFAULT));
  bytes.resize(count * H5Tget_size(type));
  return bytes;
}

void write_random_box(Random& random, hid_t dataset, const peer::DatasetSpec& spec, bool whole) {
  Extents start;
  Extents count;
  for (const std::uint64_t extent : spec.shape) {
    start.push_back(whole ? 0 : random.below(extent));
    count.push_back(whole ? extent : random.between(1, extent - start.back()));
  }
  peer::write_box(dataset, start, count,
                  random_elements(random, spec.type, peer::product(count)).data());
}

// A dataset of random shape, layout, filters, type and fill, partly unwritten.
struct RandomSample {
  explicit RandomSample(Random& random)
      : spec(random_spec(random, description)),
        format(random.one_of({peer::Format::earliest, peer::Format::latest, peer::Format::latest})),
        sample(
            [&](hid_t file) {
              const Id dataset = peer::create_dataset(file, "x", spec);
              if (!random.one_in(3)) return write_random_box(random, dataset, spec, true);
              for (std::uint64_t boxes = random.below(4); boxes > 0; --boxes) {
                write_random_box(random, dataset, spec, false);
              }
            },
            format) {
    description += fmt::format(", format {}", static_cast<int>(format));
  }

  [[nodiscard]] NumberType own_type() const {
    const std::vector<NumberType> types = number_types();
    return *std::ranges::find_if(
        types, [&](const NumberType& t) { return t.little == spec.type || t.big == spec.type; });
  }

  [[nodiscard]] ByteVector stored_elements() const {
    ByteVector bytes(peer::product(spec.shape) * H5Tget_size(spec.type));
    ok(H5Dread(sample.open_with_peer(), spec.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
    return bytes;
  }

  std::string description;
  peer::DatasetSpec spec;
  peer::Format format;
  Sample sample;
};

void write_at_random(Random& random, const RandomSample& made, const h5slab::Dataset& dataset,
                     const Writer& write, ByteVector& expected) {
  const TwinSpace file = random_selection(random, made.spec.shape);
  std::optional<TwinSpace> memory;
  if (random.one_in(2)) memory = random_memory_selection(random, file.count());
  const NumberType type = random.one_in(2) ? made.own_type() : number_types().at(random.below(10));
  UNSCOPED_INFO("file " << file.description << ", memory "
                        << (memory ? memory->description : "dense") << ", type " << type.native);
  const ByteVector buffer =
      random_elements(random, type.little, memory ? peer::product(memory->shape) : file.count());
  const h5slab::Type memory_type(type.native);
  auto options = h5slab::defaults<h5slab_write_options>();
  options.threads = random.one_of({1, 3, 8});
  options.memory_nbytes = random.one_in(3) ? buffer.size() / 3 : 0;
  write(dataset, {&memory_type, memory ? &memory->ours : nullptr, &file.ours, &options}, buffer);
  if (file.count() == 0) return;

  ByteVector dense(file.count() * 8);
  if (memory) {
    ok(H5Dgather(memory->theirs, buffer.data(), type.little, dense.size(), dense.data(), nullptr,
                 nullptr));
  } else {
    std::ranges::copy(buffer, dense.begin());
  }
  ok(H5Tconvert(type.little, made.spec.type, file.count(), dense.data(), nullptr, H5P_DEFAULT));
  const std::size_t size = H5Tget_size(made.spec.type);
  for (const std::uint8_t* next = dense.data();
       const std::int64_t offset : peer::selected_offsets(file.theirs)) {
    std::memcpy(&expected[offset * size], std::exchange(next, next + size), size);
  }
}

// libhdf5 1.14 cannot read back some scale-offset chunks that it has written. `room` holds them
// all.
bool is_beyond_libhdf5(const Sample& sample, const NumberType& type, void* room) {
  if (!peer::version().starts_with("1.14.")) return false;
  if (H5Dread(sample.open_with_peer(), type.little, H5S_ALL, H5S_ALL, H5P_DEFAULT, room) >= 0)
    return false;
  skip("libhdf5 1.14 cannot read one of its own datasets");
  return true;
}

void compare_some_reads(Random& random, const Sample& sample, const Extents& shape,
                        const NumberType& own, const Reader& read) {
  const std::vector<NumberType> types = number_types();
  for (int i = 0; i < 4; ++i) {
    const TwinSpace file = random_selection(random, shape);
    std::optional<TwinSpace> memory;
    if (random.one_in(2)) memory = random_memory_selection(random, file.count());
    auto options = h5slab::defaults<h5slab_read_options>();
    options.threads = random.one_of({1, 3, 8});
    require_same_read(sample, file, memory ? &*memory : nullptr,
                      random.one_in(2) ? own : types[random.below(types.size())],
                      [&](const h5slab::Dataset& dataset, h5slab::Read how, ByteVector& buffer) {
                        how.options = &options;
                        read(dataset, how, buffer);
                      });
  }
}

}  // namespace

std::vector<NumberType> number_types() {
  return {{H5SLAB_INT8, H5T_STD_I8LE, H5T_STD_I8BE},
          {H5SLAB_UINT8, H5T_STD_U8LE, H5T_STD_U8BE},
          {H5SLAB_INT16, H5T_STD_I16LE, H5T_STD_I16BE},
          {H5SLAB_UINT16, H5T_STD_U16LE, H5T_STD_U16BE},
          {H5SLAB_INT32, H5T_STD_I32LE, H5T_STD_I32BE},
          {H5SLAB_UINT32, H5T_STD_U32LE, H5T_STD_U32BE},
          {H5SLAB_INT64, H5T_STD_I64LE, H5T_STD_I64BE},
          {H5SLAB_UINT64, H5T_STD_U64LE, H5T_STD_U64BE},
          {H5SLAB_FLOAT32, H5T_IEEE_F32LE, H5T_IEEE_F32BE},
          {H5SLAB_FLOAT64, H5T_IEEE_F64LE, H5T_IEEE_F64BE}};
}

void read_on_host(const h5slab::Dataset& dataset, const h5slab::Read& how, ByteVector& buffer) {
  dataset.read(buffer.data(), buffer.size(), how);
}

void require_same_read(const Sample& sample, const TwinSpace& file, const TwinSpace* memory,
                       const NumberType& type, const Reader& read) {
  INFO("file " << file.description);
  INFO("memory " << (memory != nullptr ? memory->description : "dense") << ", type "
                 << type.native);
  const std::uint64_t count = file.count();
  REQUIRE(count == static_cast<std::uint64_t>(ok(H5Sget_select_npoints(file.theirs))));
  const std::size_t size = H5Tget_size(type.little);
  ByteVector found((memory != nullptr ? peer::product(memory->shape) : count) * size + 8, 0xa5);
  ByteVector expected = found;

  // libhdf5 reads into dense memory and then scatters, so that repeats have a defined order.
  ByteVector dense(count * size);
  if (count > 0) {
    ok(H5Dread(sample.open_with_peer(), type.little, peer::make_space({count}), file.theirs,
               H5P_DEFAULT, dense.data()));
  }
  if (memory == nullptr) {
    std::ranges::copy(dense, expected.begin());
  } else if (count > 0) {
    const auto supply = [](const void** data, std::size_t* nbytes, void* bytes) {
      *data = static_cast<ByteVector*>(bytes)->data();
      *nbytes = static_cast<ByteVector*>(bytes)->size();
      return herr_t{0};
    };
    ok(H5Dscatter(supply, &dense, type.little, memory->theirs, expected.data()));
  }

  const h5slab::Type memory_type(type.native);
  read(sample.open(),
       {.memory_type = &memory_type,
        .memory_space = memory != nullptr ? &memory->ours : nullptr,
        .file_space = &file.ours},
       found);
  require_same(found, expected);
}

void with_random_sample(Random& random, const std::function<void(const Sample&)>& use) {
  const RandomSample made(random);
  INFO(made.description);
  use(made.sample);
}

void compare_random_reads(Random& random, const Reader& read) {
  const RandomSample made(random);
  INFO(made.description);
  compare_some_reads(random, made.sample, made.spec.shape, made.own_type(), read);
}

void compare_random_writes(Random& random, const Writer& write) {
  const RandomSample made(random);
  INFO(made.description);
  ByteVector expected = made.stored_elements();
  {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.write_cache_nbytes = random.one_in(2) ? random.skewed(expected.size()) : 0;
    h5slab::File file(made.sample.path(), H5SLAB_MODE_UPDATE, options);
    const h5slab::Dataset dataset = file.dataset("x");
    const h5slab::Type stored = dataset.type();
    for (std::uint64_t left = random.between(1, 4); left > 0; --left) {
      write_at_random(random, made, dataset, write, expected);
      if (random.one_in(4)) file.commit();
      if (random.one_in(2)) continue;
      ByteVector found(expected.size());
      dataset.read(found.data(), found.size(), {.memory_type = &stored});
      require_same(found, expected);
    }
    file.close();
  }
  require_same(made.stored_elements(), expected);
}

namespace {

// Some are the fill value, and now and then all others are equal.
std::vector<double> values_to_pack(Random& random, std::size_t count, std::uint64_t spread_bits) {
  const double spread = random.one_in(10) ? 0 : std::ldexp(1, static_cast<int>(spread_bits));
  std::vector<double> values(count);
  for (double& value : values) {
    value = random.one_in(50) ? 7 : static_cast<double>(random.bits()) * 0x1p-64 * spread + 3;
  }
  return values;
}

}  // namespace

void compare_random_packed_reads(Random& random, const Reader& read) {
  const NumberType type = number_types().at(random.below(10));
  const hid_t whole = random.one_in(2) ? type.little : type.big;
  const std::uint64_t bits = 8 * H5Tget_size(whole);
  const bool is_nbit = !is_float(whole) && random.one_in(2);
  const std::uint64_t precision = random.between(1, bits);
  const Id stored = is_nbit ? narrow_type(whole, precision, random.between(0, bits - precision))
                            : Id(H5Tcopy(whole));
  const std::uint64_t kept_bits = random.one_in(4) ? precision : 0;
  const auto factor = static_cast<int>(is_float(whole) ? random.below(6) : kept_bits);
  const Extents shape = random_shape(random, random.skewed(30000) + 30);
  Extents chunks;
  for (const std::uint64_t extent : shape) {
    chunks.push_back(random.between((extent + 3) / 4, extent));
  }
  CAPTURE(type.native, whole == type.big, is_nbit, precision, factor, chunks);

  std::vector<double> values =
      values_to_pack(random, peer::product(shape), is_float(whole) ? 6 : random.below(bits));
  const auto tweak = [&](hid_t creation) {
    const int fill = 7;
    if (random.one_in(2)) {
      ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, random.one_in(4) ? nullptr : &fill));
    }
    // Then it is unpacked whole. With no bit to drop, libhdf5 2.0 and earlier may read garbage.
    if (is_nbit && random.one_in(6) && precision < bits) ok(H5Pset_shuffle(creation));
    ok(is_nbit ? H5Pset_nbit(creation)
               : H5Pset_scaleoffset(creation, is_float(whole) ? H5Z_SO_FLOAT_DSCALE : H5Z_SO_INT,
                                    factor));
    if (random.one_in(3)) shuffle_and_deflate(creation);
  };
  const Sample sample([&](hid_t file) {
    ByteVector noise = random.bytes(values.size() * bits / 8);
    const Id x = peer::create_dataset(
        file, "x", {.type = stored, .shape = shape, .chunks = chunks, .tweak = tweak});
    if (!is_float(whole) && (is_nbit || random.one_in(8))) return peer::write_all(x, noise.data());
    ok(H5Tconvert(H5T_NATIVE_DOUBLE, type.little, values.size(), values.data(), nullptr,
                  H5P_DEFAULT));
    peer::write_all(x, values.data(), type.little);
  });
  if (is_beyond_libhdf5(sample, type, values.data())) return;
  compare_some_reads(random, sample, shape, type, read);
}

}  // namespace test
