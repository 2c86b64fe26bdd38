// These jobs write elements in small steps, in unusual types, and in chunks of every size.

#include <fmt/core.h>

#include <bit>

#include "bench/data.hpp"
#include "bench/write_sweep/job.hpp"

namespace bench {
namespace {

using h5slab::File;
using h5slab::Space;
using h5slab::Type;
using peer::Id;
using peer::ok;

struct Chunks {
  std::uint64_t length;
  bool is_compressed;

  [[nodiscard]] std::string text() const {
    const std::uint64_t nbytes = length * sizeof(float);
    const int shift = std::min(std::countr_zero(nbytes) / 10 * 10, 20);
    return fmt::format("{} chunks of {} {}", is_compressed ? "gzip" : "raw", nbytes >> shift,
                       std::array{"B", "KiB", "MiB"}[shift / 10]);
  }

  [[nodiscard]] h5slab::Storage for_h5slab() const {
    h5slab::Storage storage{.chunk_shape = {length}};
    if (is_compressed) storage.filters = {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE, {4}}};
    return storage;
  }

  [[nodiscard]] Id for_libhdf5() const {
    Id creation(H5Pcreate(H5P_DATASET_CREATE));
    ok(H5Pset_chunk(creation, 1, peer::Sizes({length})));
    if (is_compressed) shuffle_and_deflate(creation);
    return creation;
  }
};

Id create(hid_t file, const std::string& name, hid_t type, hid_t space, hid_t creation) {
  return Id(H5Dcreate2(file, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

WriteJob arrays(std::string name, int count, std::uint64_t length, Chunks chunks, int attributes) {
  // They differ, as the arrays of a checkpoint do.
  const auto values_of = [=](int i) { return &usual_values(count * length)[i * length]; };
  return {std::move(name),
          [=](const File& file) {
            const h5slab::Object root = file.object();
            for (int i = 0; i < count; ++i) {
              const h5slab::Dataset x =
                  root.create_dataset(name_of(i), Type::of<float>(), {length}, chunks.for_h5slab());
              x.write(values_of(i), length * sizeof(float));
              for (int k = 0; k < attributes; ++k) x.object().write_attribute(name_of(k), i);
            }
          },
          [=](hid_t file, const auto& /*commit*/) {
            const Id creation = chunks.for_libhdf5();
            for (int i = 0; i < count; ++i) {
              const Id x =
                  create(file, name_of(i), H5T_NATIVE_FLOAT, peer::make_space({length}), creation);
              peer::write_all(x, values_of(i), H5T_NATIVE_FLOAT);
              for (int k = 0; k < attributes; ++k) {
                peer::add_attribute(x, name_of(k), H5T_NATIVE_INT, {}, &i);
              }
            }
          }};
}

WriteJob checkpoint(int count, Chunks chunks) {
  return arrays(fmt::format("checkpoint of {} {}", count, chunks.text()), count, chunks.length,
                chunks, 5);
}

WriteJob one_array(Chunks chunks) {
  const std::uint64_t length = std::clamp<std::uint64_t>(chunks.length << 14, 1 << 18, 1 << 24);
  return arrays("array in " + chunks.text(), 1, std::max(length, chunks.length), chunks, 0);
}

// Each round adds `step` elements to every dataset.
WriteJob appends(int count, int rounds, std::uint64_t step, Chunks chunks, bool commits = false) {
  const auto values_of = [=](int round) { return &usual_values(rounds * step)[round * step]; };
  return {
      fmt::format("{} appends{} to {} in {}", rounds, commits ? " and commits" : "", count,
                  chunks.text()),
      [=](const File& file) {
        std::vector<h5slab::Dataset> all;
        all.reserve(count);
        for (int i = 0; i < count; ++i) {
          all.push_back(file.object().create_dataset(
              name_of(i), Type::of<float>(), Space({0}, {H5SLAB_UNLIMITED}), chunks.for_h5slab()));
        }
        for (int round = 0; round < rounds; ++round) {
          for (const auto& x : all) x.append(0, step, values_of(round), step * sizeof(float));
          if (commits) file.commit();
        }
      },
      [=](hid_t file, const auto& commit) {
        const Id creation = chunks.for_libhdf5();
        std::vector<Id> all;
        all.reserve(count);
        for (int i = 0; i < count; ++i) {
          all.push_back(create(file, name_of(i), H5T_NATIVE_FLOAT,
                               peer::make_space({0}, {H5S_UNLIMITED}), creation));
        }
        for (int round = 0; round < rounds; ++round) {
          for (const Id& x : all) {
            ok(H5Dset_extent(x, peer::Sizes({(round + 1) * step})));
            peer::write_box(x, {round * step}, {step}, values_of(round), H5T_NATIVE_FLOAT);
          }
          if (commits) commit();
        }
      }};
}

// They go in `count / step` writes.
WriteJob strings(std::uint64_t count, std::uint64_t step, bool is_compressed) {
  const auto texts = std::make_shared<std::vector<std::string>>();
  for (std::uint64_t i = 0; i < count; ++i) texts->push_back(name_of(i) + std::string(i % 40, 'x'));
  const auto pointers = [=](std::uint64_t first) {
    std::vector<const char*> part(step);
    for (std::uint64_t i = 0; i < step; ++i) part[i] = (*texts)[first + i].c_str();
    return part;
  };
  const Chunks chunks{4096, is_compressed};
  return {fmt::format("{} strings, {} at a time, {}", count, step, is_compressed ? "gzip" : "raw"),
          [=](const File& file) {
            const h5slab::Dataset x =
                file.object().create_dataset("x", Type::string(), {count}, chunks.for_h5slab());
            Space part = x.space();
            for (std::uint64_t first = 0; first < count; first += step) {
              x.write_values(h5slab::Values::from_strings(pointers(first)),
                             &part.select_hyperslab({first}, {1}, {step}));
            }
          },
          [=](hid_t file, const auto& /*commit*/) {
            const Id type(H5Tcopy(H5T_C_S1));
            ok(H5Tset_size(type, H5T_VARIABLE));
            const Id x = create(file, "x", type, peer::make_space({count}), chunks.for_libhdf5());
            for (std::uint64_t first = 0; first < count; first += step) {
              peer::write_box(x, {first}, {step}, static_cast<const void*>(pointers(first).data()),
                              type);
            }
          }};
}

WriteJob wide_tables(int count, std::uint64_t rows) {
  constexpr std::size_t kFields = 500;
  return {fmt::format("{} tables of {} rows and {} fields", count, rows, kFields),
          [=](const File& file) {
            const Type number = Type::of<float>();
            std::vector<std::string> names(kFields);
            std::vector<h5slab_member> fields(kFields);
            for (std::size_t i = 0; i < kFields; ++i) {
              names[i] = name_of(i);
              fields[i] = {names[i].c_str(), number.get(), i * sizeof(float), nullptr};
            }
            const Type type = Type::compound(fields, kFields * sizeof(float));
            for (int i = 0; i < count; ++i) {
              file.object()
                  .create_dataset(name_of(i), type, {rows})
                  .write(usual_values(rows * kFields).data(), rows * type.nbytes(), {&type});
            }
          },
          [=](hid_t file, const auto& /*commit*/) {
            const Id type(H5Tcreate(H5T_COMPOUND, kFields * sizeof(float)));
            for (std::size_t i = 0; i < kFields; ++i) {
              ok(H5Tinsert(type, name_of(i).c_str(), i * sizeof(float), H5T_NATIVE_FLOAT));
            }
            for (int i = 0; i < count; ++i) {
              peer::write_all(create(file, name_of(i), type, peer::make_space({rows}), H5P_DEFAULT),
                              usual_values(rows * kFields).data(), type);
            }
          }};
}

}  // namespace

std::vector<WriteJob> element_jobs() {
  std::vector<WriteJob> jobs{wide_tables(100, 10), wide_tables(1, 20'000)};
  for (const bool is_compressed : {false, true}) {
    for (const int shift : {4, 8, 14, 18, 22, 26}) {
      jobs.push_back(one_array({std::uint64_t{1} << shift, is_compressed}));
    }
    jobs.push_back(checkpoint(1000, {1 << 14, is_compressed}));
    jobs.emplace_back(checkpoint(1000, {1 << 14, is_compressed})).syncs = true;
    jobs.push_back(checkpoint(200, {1 << 17, is_compressed}));
    jobs.push_back(strings(500'000, 500'000, is_compressed));
    jobs.push_back(strings(10'000, 1, is_compressed));
    jobs.push_back(appends(1, 100'000, 1, {1024, is_compressed}));
    jobs.push_back(appends(500, 20, 256, {1 << 14, is_compressed}));
    jobs.push_back(appends(5000, 20, 256, {1 << 14, is_compressed}));
    jobs.push_back(appends(1, 1000, 8, {1024, is_compressed}, true));
    jobs.emplace_back(appends(1, 100, 8, {1024, is_compressed}, true)).syncs = true;
    jobs.push_back(appends(100, 20, 8, {1024, is_compressed}, true));
  }
  return jobs;
}

}  // namespace bench
