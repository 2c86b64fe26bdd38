#include "bench/write_sweep/job.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "bench/data.hpp"

namespace bench {
namespace {

using peer::Id;
using peer::ok;

// Sums up names and values, as libhdf5 reads them.
class Digest {
 public:
  [[nodiscard]] std::size_t value() const { return value_; }

  void add_object(hid_t object) {
    ok(H5Aiterate2(
        object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr,
        [](hid_t owner, const char* name, const H5A_info_t*, void* self) {
          static_cast<Digest*>(self)->add_attribute(Id(H5Aopen(owner, name, H5P_DEFAULT)), name);
          return herr_t{0};
        },
        this));
    if (H5Iget_type(object) == H5I_DATASET) {
      return add_elements(Id(H5Dget_type(object)), Id(H5Dget_space(object)), [&](auto... to) {
        return H5Dread(object, to..., H5S_ALL, H5S_ALL, H5P_DEFAULT, elements_.data());
      });
    }
    ok(H5Literate(
        object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr,
        [](hid_t group, const char* name, const H5L_info_t* link, void* self) {
          static_cast<Digest*>(self)->add(name);
          if (link->type == H5L_TYPE_HARD) {
            static_cast<Digest*>(self)->add_object(Id(H5Oopen(group, name, H5P_DEFAULT)));
          }
          return herr_t{0};
        },
        this));
  }

 private:
  void add(std::string_view bytes) { value_ += std::hash<std::string_view>()(bytes); }

  void add_attribute(hid_t attribute, const char* name) {
    add(name);
    add_elements(Id(H5Aget_type(attribute)), Id(H5Aget_space(attribute)),
                 [&](hid_t type) { return H5Aread(attribute, type, elements_.data()); });
  }

  void add_elements(hid_t type, hid_t space, const std::function<herr_t(hid_t)>& read) {
    const auto count = static_cast<std::size_t>(ok(H5Sget_simple_extent_npoints(space)));
    elements_.assign(count * H5Tget_size(type), '\0');
    ok(read(type));
    if (ok(H5Tis_variable_str(type)) == 0) return add(elements_);
    for (char* text : std::span(reinterpret_cast<char**>(elements_.data()), count)) {
      add(text != nullptr ? text : "");
      H5free_memory(text);
    }
  }

  std::size_t value_ = 0;
  std::string elements_;
};

class SweepFixture final : public Fixture {
 public:
  explicit SweepFixture(WriteJob job) : job_(std::move(job)) {
    if (job_.prepare) job_.prepare(peer::create_file(model_path_, job_.format));
  }
  SweepFixture(const SweepFixture&) = delete;
  SweepFixture& operator=(const SweepFixture&) = delete;
  ~SweepFixture() override {
    ::unlink(path_.c_str());
    ::unlink(model_path_.c_str());
  }

  void prepare() override {
    std::filesystem::remove(path_);
    if (!job_.prepare) return;
    std::filesystem::copy_file(model_path_, path_);
    if (job_.syncs) sync_file();
  }
  void poison_result() override {}

  std::size_t digest_result() override {
    Digest digest;
    digest.add_object(Id(H5Oopen(peer::open_file(path_), "/", H5P_DEFAULT)));
    return digest.value();
  }
  [[nodiscard]] std::uint64_t stored_nbytes() const override {
    return std::filesystem::file_size(path_);
  }

  void with_h5slab() {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.format = is_old() ? H5SLAB_FORMAT_EARLIEST : H5SLAB_FORMAT_V1_8;
    options.durability = job_.syncs ? H5SLAB_DURABILITY_DISK : H5SLAB_DURABILITY_PROCESS;
    h5slab::File file(path_, H5SLAB_MODE_UPDATE_OR_CREATE, options);
    job_.with_h5slab(file);
    file.close();
  }

  void with_libhdf5() {
    {
      const Id access(H5Pcreate(H5P_FILE_ACCESS));
      ok(H5Pset_libver_bounds(access, is_old() ? H5F_LIBVER_EARLIEST : H5F_LIBVER_V18,
                              H5F_LIBVER_LATEST));
      const Id file(job_.prepare ? H5Fopen(path_.c_str(), H5F_ACC_RDWR, access)
                                 : H5Fcreate(path_.c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access));
      job_.with_libhdf5(file, [&] {
        ok(H5Fflush(file, H5F_SCOPE_LOCAL));
        if (job_.syncs) sync_file();
      });
    }
    if (job_.syncs) sync_file();
  }

 private:
  [[nodiscard]] bool is_old() const { return job_.format == peer::Format::earliest; }

  void sync_file() const {
    const int descriptor = ::open(path_.c_str(), O_RDONLY);
    ::fdatasync(descriptor);
    ::close(descriptor);
  }

  WriteJob job_;
  std::string path_ = data_folder() / "sweep-written.h5";
  std::string model_path_ = data_folder() / "sweep-model.h5";
};

}  // namespace

Case to_case(const WriteJob& job) {
  return {job.name + (job.format == peer::Format::earliest ? ", old format" : "") +
              (job.syncs ? ", synced" : ""),
          [job] { return std::make_unique<SweepFixture>(job); },
          {contender<SweepFixture>("h5slab", Role::ours, &SweepFixture::with_h5slab),
           contender<SweepFixture>("libhdf5", Role::peer, &SweepFixture::with_libhdf5)}};
}

std::string name_of(std::uint64_t number) {
  return fmt::format("item_{:08x}", static_cast<std::uint32_t>(number * 2654435761U));
}

std::span<const float> usual_values(std::size_t count) {
  static std::vector<float> values;
  if (values.size() < count) {
    values.resize(count);
    generate_values(0, values);
  }
  return std::span(values).first(count);
}

std::vector<Case> write_sweep_cases() {
  std::vector<Case> cases;
  for (const auto& jobs : {structure_jobs(), element_jobs()}) {
    for (const WriteJob& job : jobs) cases.push_back(to_case(job));
  }
  return cases;
}

}  // namespace bench
