// Reads away from the usual shapes, to find where h5slab is slower than libhdf5.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <h5slab.hpp>
#include <random>

#include "bench/data.hpp"
#include "bench/harness.hpp"

namespace bench {
namespace {

using peer::ok;

constexpr std::uint64_t kLength = 1 << 22;

// A number by its NumPy name, such as ">i2"; or "V12", which is that many opaque bytes.
peer::Id type_named(const std::string& name) {
  const bool is_big_endian = name[0] == '>';
  const char kind = name[is_big_endian ? 1 : 0];
  const std::size_t nbytes = std::stoul(name.substr(is_big_endian ? 2 : 1));
  if (kind == 'V') return peer::Id(H5Tcreate(H5T_OPAQUE, nbytes));
  const hid_t real = nbytes == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE;
  const std::array integers{H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
  peer::Id type(H5Tcopy(kind == 'f' ? real : integers.at(std::countr_zero(nbytes))));
  if (is_big_endian) ok(H5Tset_order(type, H5T_ORDER_BE));
  return type;
}

struct Stored {
  std::string type = "f4";
  Extents shape{kLength};
  Extents chunks{};
  bool is_compressed = false;
  peer::Format format = peer::Format::earliest;

  bool operator==(const Stored&) const = default;
};

// The same slab `repeats` times on one handle: at the origin if once, or else moved along axis 0.
struct Access {
  Extents stride;
  Extents count;
  std::string memory_type{};  // The default is the stored type.
  int repeats = 1;
  bool is_random = false;
};

std::string text_of(const Extents& extents) {
  std::string text;
  for (const std::uint64_t each : extents) {
    text += fmt::format("{}{}", text.empty() ? "" : "x", each);
  }
  return text;
}

// One file at a time, which is written anew when it has to change.
std::string path_of(const Stored& stored) {
  static std::optional<Stored> present;
  const std::string path = data_folder() / "sweep.h5";
  if (present == stored) return path;
  present.reset();
  const peer::Id type = type_named(stored.type);
  const bool is_opaque = H5Tget_class(type) == H5T_OPAQUE;
  const std::uint64_t size = peer::product(stored.shape);
  std::vector<float> values(is_opaque ? size * H5Tget_size(type) / sizeof(float) + 1 : size);
  generate_values(0, values);
  if (H5Tget_size(type) == 1) std::ranges::for_each(values, [](float& value) { value -= 280; });
  peer::write_all(
      peer::create_dataset(peer::create_file(path + ".partial", stored.format), "x",
                           {.type = type,
                            .shape = stored.shape,
                            .chunks = stored.chunks,
                            .tweak = stored.is_compressed ? shuffle_and_deflate : peer::Tweak()}),
      values.data(), is_opaque ? hid_t{type} : H5T_NATIVE_FLOAT);
  publish(path + ".partial", path);
  present = stored;
  return path;
}

class SweepRead final : public Fixture {
 public:
  SweepRead(const Stored& stored, Access access)
      : path_(path_of(stored)),
        access_(std::move(access)),
        type_(type_named(access_.memory_type.empty() ? stored.type : access_.memory_type)),
        slab_nbytes_(peer::product(access_.count) * H5Tget_size(type_)),
        result_((slab_nbytes_ * access_.repeats) / sizeof(float) + 1) {
    const std::uint64_t places = stored.shape[0] - (access_.count[0] - 1) * access_.stride[0];
    std::mt19937_64 engine(1);
    for (int i = 0; i < access_.repeats; ++i) {
      starts_.emplace_back(stored.shape.size())[0] =
          (access_.is_random ? engine() : i * access_.count[0]) % places;
    }
    // libhdf5 hands its type over by way of a file.
    const std::string typed = data_folder() / "type.h5";
    peer::create_dataset(peer::create_file(typed), "x", {.type = type_});
    our_type_ = h5slab::File(typed).dataset("x").type().copy();
  }

  void poison_result() override { std::ranges::fill(result_, -1.0F); }
  std::size_t digest_result() override { return digest_of(result_); }

  void with_h5slab() {
    const h5slab::Dataset x = h5slab::File(path_).dataset("x");
    h5slab::Space space = x.space();
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      space.select_hyperslab(starts_[i], access_.stride, access_.count);
      x.read(slab(i), slab_nbytes_, {.memory_type = &*our_type_, .file_space = &space});
    }
  }

  void with_libhdf5() {
    const peer::Id x = peer::open_dataset(path_, "x");
    const peer::Id space(H5Dget_space(x));
    const peer::Id memory = peer::make_space(access_.count);
    const peer::Sizes stride(access_.stride);
    const peer::Sizes count(access_.count);
    for (std::size_t i = 0; i < starts_.size(); ++i) {
      ok(H5Sselect_hyperslab(space, H5S_SELECT_SET,
                             reinterpret_cast<const hsize_t*>(starts_[i].data()), stride, count,
                             nullptr));
      ok(H5Dread(x, type_, memory, space, H5P_DEFAULT, slab(i)));
    }
  }

 private:
  char* slab(std::size_t i) { return reinterpret_cast<char*>(result_.data()) + i * slab_nbytes_; }

  std::string path_;
  Access access_;
  peer::Id type_;
  std::optional<h5slab::Type> our_type_;
  std::size_t slab_nbytes_;
  std::vector<float> result_;
  std::vector<Extents> starts_;
};

class Sweep {
 public:
  void add(const Stored& stored, const Access& access) {
    std::string name = stored.type;
    if (!access.memory_type.empty()) name += " to " + access.memory_type;
    name += stored.chunks.empty() ? " contiguous" : " in " + text_of(stored.chunks);
    if (stored.is_compressed) name += " gzip";
    if (stored.format == peer::Format::latest) name += " latest";
    name += fmt::format(", {} by {}", text_of(access.count), text_of(access.stride));
    if (access.repeats > 1) {
      name +=
          fmt::format(", {} times {}", access.repeats, access.is_random ? "anywhere" : "in order");
    }
    cases.push_back({name,
                     [=] { return std::make_unique<SweepRead>(stored, access); },
                     {contender<SweepRead>("h5slab", Role::ours, &SweepRead::with_h5slab),
                      contender<SweepRead>("libhdf5", Role::peer, &SweepRead::with_libhdf5)}});
  }

  void add_strides(const Stored& stored, const Extents& strides, const std::string& to = "") {
    for (const std::uint64_t stride : strides) {
      add(stored, {{stride}, {(stored.shape[0] - 1) / stride + 1}, to});
    }
  }

  // Of each length of chunk, raw and compressed. A length of 0 is contiguous.
  static std::vector<Stored> storages(const Extents& lengths, Stored model = {}) {
    std::vector<Stored> all;
    for (const std::uint64_t length : lengths) {
      model.chunks = length == 0 ? Extents{} : Extents{length};
      all.emplace_back(model).is_compressed = false;
      if (length > 0) all.emplace_back(model).is_compressed = true;
    }
    return all;
  }

  std::vector<Case> cases;
};

void add_lines(Sweep& sweep) {
  for (const Stored& stored : Sweep::storages({0, 1 << 10, 1 << 14, 1 << 18, kLength})) {
    sweep.add_strides(stored, {1, 2, 7, 100, 1000, 10000, 100000, 1000000});
  }
  for (const peer::Format format : {peer::Format::earliest, peer::Format::latest}) {
    for (const Stored& stored : Sweep::storages({16}, {.shape = {1 << 19}, .format = format})) {
      sweep.add_strides(stored, {1, 7, 100, 10000, 1000000});
    }
  }
  // With chunks of 4 to 256 MiB, each of the first few leaves work for many threads.
  for (const Stored& stored :
       Sweep::storages({1 << 20, 1 << 22, 1 << 24, 1 << 26}, {.shape = {1 << 26}})) {
    sweep.add_strides(stored, {1, 100, 1000000});
  }
}

void add_types(Sweep& sweep) {
  for (const char* type : {"i1", "i2", "V3", "f8", "V12", "V16"}) {
    for (const Stored& stored : Sweep::storages({0, 1 << 16}, {type, {1 << 21}})) {
      sweep.add_strides(stored, {1, 3, 1000});
    }
  }
  for (const auto& [from, to] : {std::pair(">f4", "f4"),
                                 {">i2", "f8"},
                                 {"f8", "f4"},
                                 {"i4", "i8"},
                                 {"f4", "i2"},
                                 {"i8", "i2"},
                                 {">f8", "f4"}}) {
    for (const Stored& stored : Sweep::storages({0, 1 << 16}, {from, {1 << 21}})) {
      sweep.add_strides(stored, {1, 10}, to);
    }
  }
}

void add_tiny_reads(Sweep& sweep) {
  for (const peer::Format format : {peer::Format::earliest, peer::Format::latest}) {
    for (const Stored& stored : Sweep::storages({0, 256, 1 << 14, 1 << 18}, {.format = format})) {
      for (const std::uint64_t count : {1, 1000}) {
        sweep.add(stored, {.stride = {1}, .count = {count}, .repeats = 4000});
        sweep.add(stored, {.stride = {1}, .count = {count}, .repeats = 500, .is_random = true});
      }
    }
  }
}

void add_grids(Sweep& sweep) {
  constexpr std::uint64_t kSide = 2048;
  for (const Extents& chunks : {Extents{}, {64, 64}, {1, kSide}, {kSide, 1}, {512, 512}}) {
    for (const bool is_compressed : {false, true}) {
      if (chunks.empty() && is_compressed) continue;
      const Stored stored{"f4", {kSide, kSide}, chunks, is_compressed};
      sweep.add(stored, {{1, 1}, {kSide, kSide}});
      sweep.add(stored, {{1, 1}, {kSide, 1}});
      sweep.add(stored, {{1, 1}, {kSide, 100}});
      sweep.add(stored, {{100, 1}, {kSide / 100, kSide}});
      sweep.add(stored, {.stride = {1, 1}, .count = {1, kSide}, .repeats = 16});
      sweep.add(stored, {.stride = {1, 1}, .count = {8, 8}, .repeats = 500, .is_random = true});
    }
  }
  // From rows that one read spans to those that each take their own.
  for (const std::uint64_t width : {1000, 1700, 2500, 3300, 4500, 9000}) {
    sweep.add({"f4", {kSide * kSide / width, width}},
              {.stride = {1, 1}, .count = {8, 8}, .repeats = 500, .is_random = true});
    sweep.cases.back().name += fmt::format(", {} wide", width);
  }
}

}  // namespace

std::vector<Case> sweep_cases() {
  Sweep sweep;
  add_lines(sweep);
  add_types(sweep);
  add_tiny_reads(sweep);
  add_grids(sweep);
  return std::move(sweep.cases);
}

}  // namespace bench
