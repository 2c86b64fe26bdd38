#include "support/random_virtual.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <optional>

namespace test {
namespace {

// No source holds this value, except where a mapping reaches past its edge.
constexpr int kSourceFill = -2;

std::uint64_t random_factor(Random& random, std::uint64_t number) {
  std::vector<std::uint64_t> factors;
  for (std::uint64_t i = 1; i <= number; ++i) {
    if (number % i == 0) factors.push_back(i);
  }
  return factors[random.below(factors.size())];
}

Extents random_factors(Random& random, std::uint64_t count) {
  Extents sizes(random.between(1, 3));
  for (std::uint64_t& size : sizes) count /= size = random_factor(random, count);
  sizes[random.below(sizes.size())] *= count;
  return sizes;
}

// Returns a space that selects so many coordinates on each axis, with or without gaps.
Id random_hyperslab_of(Random& random, const Extents& sizes, Extents& shape) {
  Extents start;
  Extents stride;
  Extents count;
  Extents block;
  shape.clear();
  for (const std::uint64_t size : sizes) {
    // Margins on every axis of a high rank would multiply to more than memory holds.
    const bool has_margins = shape.size() + 4 >= sizes.size();
    start.push_back(has_margins && random.one_in(2) ? random.below(4) : 0);
    block.push_back(random.one_in(2) ? 1 : random_factor(random, size));
    count.push_back(size / block.back());
    stride.push_back(block.back() + (random.one_in(3) ? random.between(1, 2) : 0));
    shape.push_back(start.back() + (count.back() - 1) * stride.back() + block.back() +
                    (has_margins && random.one_in(2) ? random.below(3) : 0));
  }
  Id space = peer::make_space(shape);
  peer::select(space, start, stride, count, block);
  return space;
}

// Returns the lengths of a regular selection along each axis, or else any with the same product.
Extents sizes_for(Random& random, hid_t space) {
  const auto total = static_cast<std::uint64_t>(H5Sget_select_npoints(space));
  if (random.one_in(3) || H5Sget_select_type(space) != H5S_SEL_HYPERSLABS ||
      H5Sis_regular_hyperslab(space) <= 0) {
    return random_factors(random, total);
  }
  std::vector<hsize_t> count(H5Sget_simple_extent_ndims(space));
  std::vector<hsize_t> block = count;
  ok(H5Sget_regular_hyperslab(space, nullptr, nullptr, count.data(), block.data()));
  Extents sizes(count.size());
  std::ranges::transform(count, block, sizes.begin(), std::multiplies());
  return sizes;
}

class VirtualWriter {
 public:
  VirtualWriter(Random& random, const std::string& path)
      : random_(random),
        folder_(std::filesystem::path(path).parent_path()),
        file_(peer::create_file(path,
                                random.one_of({peer::Format::earliest, peer::Format::latest}))) {}

  // Returns the values, as they follow from libhdf5's order of each mapping's elements.
  std::vector<int> add_limited(const std::string& name, const Extents& shape, bool is_nested) {
    const Id creation = start_mappings();
    std::vector<int> values(peer::product(shape), kVirtualFill);
    // With both overlaps and gaps, libhdf5 may leave out the fill value, which only the caller of
    // the outermost dataset can make up for.
    for (std::uint64_t left = is_nested ? 1 : random_.skewed(7); left > 0; --left) {
      const bool is_all = random_.one_in(8);
      const TwinSpace place =
          random_selection(random_, shape, is_all ? SelectionKind::all : SelectionKind::hyperslab);
      bool is_union = false;
      while (!is_all && place.count() > 0 && random_.one_in(4)) {
        const TwinSpace more = random_selection(random_, shape, SelectionKind::hyperslab);
        if (more.count() > 0) ok(H5Smodify_select(place.theirs, H5S_SELECT_OR, more.theirs));
        is_union = true;
      }
      // libhdf5 takes some unions for regular hyperslabs that they are not.
      if (is_union && H5Sis_regular_hyperslab(place.theirs) > 0) continue;
      if (place.count() > 0) add_mapping(creation, place.theirs, values);
    }
    finish(name, peer::make_space(shape), creation);
    return values;
  }

  // The mappings take turns along the unlimited axis, or lie side by side. Returns the values.
  std::vector<int> add_unlimited(const std::string& name) {
    axis_ = random_.below(2);
    const std::uint64_t mappings = random_.between(1, 3);
    const std::uint64_t width = random_.between(1, 40);
    const std::uint64_t block = random_.between(1, 4);
    const bool take_turns = random_.one_in(2);
    const std::uint64_t across = take_turns ? width : mappings * width;
    const Id whole = peer::make_space(pair(0, across), pair(H5S_UNLIMITED, across));
    const Id creation = start_mappings();
    Layers all;
    for (std::uint64_t i = 0; i < mappings; ++i) {
      const std::uint64_t stride = (take_turns ? mappings : 1) * block + random_.below(2);
      const std::uint64_t start = take_turns ? i * block : random_.below(3);
      const std::uint64_t side = take_turns ? 0 : i * width;
      peer::select(whole, pair(start, side), pair(stride, 1), pair(H5S_UNLIMITED, 1),
                   pair(block, width));
      const Layers own = random_.one_in(2) ? map_numbered(creation, whole, block, width)
                                           : map_unlimited(creation, whole, width);
      for (std::uint64_t k = 0; k < own.size(); ++k) {
        const std::uint64_t at = start + k / block * stride + k % block;
        if (at >= all.size()) all.resize(at + 1, std::vector<int>(across, kVirtualFill));
        std::ranges::copy(own[k], &all[at][side]);
      }
    }
    ok(H5Sselect_all(whole));
    finish(name, whole, creation);
    std::vector<int> values(all.size() * across);
    for (std::uint64_t i = 0; i < values.size(); ++i) {
      values[i] = axis_ == 0 ? all[i / across][i % across] : all[i % all.size()][i / all.size()];
    }
    return values;
  }

  // libhdf5 fails, crashes or hangs if a mapping both changes the shape and passes a source's edge.
  [[nodiscard]] bool suits_libhdf5() const { return suits_libhdf5_; }

 private:
  // Each layer holds the values at one coordinate of the unlimited axis.
  using Layers = std::vector<std::vector<int>>;

  [[nodiscard]] Extents pair(std::uint64_t along, std::uint64_t across) const {
    return axis_ == 0 ? Extents{along, across} : Extents{across, along};
  }

  Layers write_layers(hid_t file, const std::string& name, std::uint64_t count,
                      std::uint64_t width) {
    const std::vector<int> values = write_source(file, name, pair(count, width), true);
    Layers layers(count);
    for (std::uint64_t i = 0; i < values.size(); ++i) {
      layers[axis_ == 0 ? i / width : i % count].push_back(values[i]);
    }
    return layers;
  }

  Layers map_numbered(hid_t creation, hid_t place, std::uint64_t block, std::uint64_t width) {
    const std::string stem = next_name() + "-";
    Layers layers;
    for (std::uint64_t number = 0, count = random_.below(5); number < count; ++number) {
      const Id file = peer::create_file(folder_ / fmt::format("{}{}.h5", stem, number));
      std::ranges::copy(write_layers(file, "s", block, width), std::back_inserter(layers));
    }
    ok(H5Pset_virtual(creation, place, (stem + "%b.h5").c_str(), "s",
                      peer::make_space(pair(block, width))));
    return layers;
  }

  Layers map_unlimited(hid_t creation, hid_t place, std::uint64_t width) {
    const std::uint64_t start = random_.below(2);
    const std::uint64_t block = random_.between(1, 3);
    const std::uint64_t stride = block + random_.below(2);
    const Id source = peer::make_space(pair(0, width), pair(H5S_UNLIMITED, width));
    peer::select(source, pair(start, 0), pair(stride, 1), pair(H5S_UNLIMITED, 1),
                 pair(block, width));
    const std::string name = next_name();
    ok(H5Pset_virtual(creation, place, ".", name.c_str(), source));
    if (random_.one_in(5)) return {};
    // If a source ends inside its first block, libhdf5 gives a shape that it then cannot read.
    const Layers stored = write_layers(file_, name, random_.between(start + block, 30), width);
    Layers layers;
    for (std::uint64_t k = start; k < stored.size(); ++k) {
      if ((k - start) % stride < block) layers.push_back(stored[k]);
    }
    return layers;
  }

  static Id start_mappings() {
    Id creation(H5Pcreate(H5P_DATASET_CREATE));
    ok(H5Pset_layout(creation, H5D_VIRTUAL));
    ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &kVirtualFill));
    return creation;
  }

  void finish(const std::string& name, hid_t space, hid_t creation) const {
    const Id dataset(
        H5Dcreate2(file_, name.c_str(), H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
  }

  std::string next_name() { return fmt::format("source-{}", name_count_++); }

  void add_mapping(hid_t creation, hid_t place, std::vector<int>& values) {
    Extents shape = sizes_for(random_, place);
    const bool is_whole = random_.one_in(3);
    const Id space =
        is_whole ? peer::make_space(shape) : random_hyperslab_of(random_, Extents(shape), shape);
    const std::string name = next_name();
    std::string file = ".";
    std::optional<std::vector<int>> source;
    switch (random_.below(8)) {
      case 0: file = random_.one_in(2) ? "absent.h5" : "."; break;
      case 1:
        if (depth_ == 2 || peer::product(shape) > 6000) break;
        ++depth_;
        source = add_limited(name, shape, true);
        --depth_;
        break;
      case 2:
        // Only the old chunk index lets libhdf5 look past a source's edge safely.
        if (!is_whole) {
          shape[0] = random_.between(1, shape[0]);
          if (depth_ > 0 || H5Sselect_shape_same(place, space) <= 0) suits_libhdf5_ = false;
        }
        [[fallthrough]];
      case 3:
        file = name + ".h5";
        source = write_source(peer::create_file(folder_ / file), name, shape, true);
        break;
      default: source = write_source(file_, name, shape, random_.one_in(2));
    }
    ok(H5Pset_virtual(creation, place, file.c_str(), name.c_str(), space));
    if (!source) return;
    const std::vector<std::int64_t> to = peer::selected_offsets(place);
    for (std::size_t i = 0; const std::int64_t from : peer::selected_offsets(space)) {
      values[to[i++]] = from < std::ssize(*source) ? (*source)[from] : kSourceFill;
    }
  }

  std::vector<int> write_source(hid_t file, const std::string& name, const Extents& shape,
                                bool is_chunked) {
    peer::DatasetSpec spec{
        .type = random_.one_of({H5T_NATIVE_INT, H5T_NATIVE_INT, H5T_STD_I32BE, H5T_STD_I64LE}),
        .shape = shape};
    for (std::size_t axis = 0; is_chunked && axis < shape.size(); ++axis) {
      spec.chunks.push_back(random_.between((shape[axis] + 7) / 8, shape[axis]));
    }
    const bool is_filtered = is_chunked && !random_.one_in(3);
    spec.tweak = [&](hid_t creation) {
      ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &kSourceFill));
      if (is_filtered) shuffle_and_deflate(creation);
    };
    std::vector<int> values = counting(peer::product(shape), next_value_);
    next_value_ += static_cast<int>(values.size());
    peer::write_all(peer::create_dataset(file, name, spec), values.data(), H5T_NATIVE_INT);
    return values;
  }

  Random& random_;
  std::filesystem::path folder_;
  Id file_;
  int name_count_ = 0;
  int next_value_ = 1;
  int depth_ = 0;
  bool suits_libhdf5_ = true;
  std::size_t axis_ = 0;  // This is the unlimited one.
};

void check_virtual_read(Random& random, const h5slab::Dataset& dataset, const Extents& shape,
                        const std::vector<int>& whole, const Reader& read) {
  const TwinSpace file = random_selection(random, shape);
  const TwinSpace memory =
      random.one_in(3) ? random_memory_selection(random, file.count()) : TwinSpace({file.count()});
  CAPTURE(file.description, memory.description);
  const std::vector<std::int64_t> from = peer::selected_offsets(file.theirs);
  const std::vector<std::int64_t> to = peer::selected_offsets(memory.theirs);
  ByteVector expected(peer::product(memory.shape) * sizeof(int), 0xa5);
  ByteVector found = expected;
  std::vector<std::uint32_t> validity((from.size() + 31) / 32, 0x5a5a5a5a);
  std::vector<std::uint32_t> expected_validity(validity.size());
  for (std::size_t i = 0; i < from.size(); ++i) {
    std::memcpy(&expected[to[i] * sizeof(int)], &whole[from[i]], sizeof(int));
    if (whole[from[i]] > 0) expected_validity[i / 32] |= 1U << (i % 32);
  }
  const h5slab::Type type = h5slab::Type::of<int>();
  const bool wants_validity = random.one_in(2);
  read(dataset,
       {.memory_type = &type,
        .memory_space = &memory.ours,
        .file_space = &file.ours,
        .validity = wants_validity ? std::span(validity) : std::span<std::uint32_t>()},
       found);
  require_same(found, expected);
  if (wants_validity) REQUIRE(validity == expected_validity);
}

std::vector<int> read_by_libhdf5(const std::string& path) {
  const Id x = peer::open_dataset(path, "x");
  std::vector<int> values(peer::product(peer::shape_of(x)), kVirtualFill);
  if (!values.empty()) ok(H5Dread(x, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  return values;
}

}  // namespace

std::vector<int> write_random_virtual(Random& random, const std::string& path) {
  const bool is_unlimited = random.one_in(4);
  std::optional<VirtualWriter> writer(std::in_place, random, path);
  std::vector<int> values = is_unlimited
                                ? writer->add_unlimited("x")
                                : writer->add_limited("x", random_shape(random, 6000), false);
  const bool suits_libhdf5 = writer->suits_libhdf5();
  writer.reset();
  REQUIRE(peer::product(peer::shape_of(peer::open_dataset(path, "x"))) == values.size());
  if (suits_libhdf5) REQUIRE((read_by_libhdf5(path) == values));
  return values;
}

h5slab::Dataset open_filling(const std::string& path, std::size_t device_cache_nbytes) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.missing_sources = H5SLAB_MISSING_SOURCES_FILL;
  options.device_cache_nbytes = device_cache_nbytes;
  return h5slab::File(path, &options).dataset("x");
}

void check_virtual(Random& random, const h5slab::Dataset& dataset, const std::vector<int>& values,
                   const Reader& read) {
  REQUIRE((dataset.read<int>() == values));
  for (int i = 0; i < 6 && !values.empty(); ++i) {
    check_virtual_read(random, dataset, dataset.space().shape(), values, read);
  }
}

}  // namespace test
