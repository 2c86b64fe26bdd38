// Each contender makes its file anew, and syncs it: a commit always does.

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <h5slab.hpp>

#include "bench/data.hpp"
#include "bench/harness.hpp"

namespace bench {
namespace {

using peer::ok;

enum class Job : std::uint8_t {
  create,        // A new file, in one call.
  every_fifth,   // Of the last axis, in a copy of the file.
  fifth_of_new,  // The same in a new file.
  append_rows,   // To a new file, one at a time.
};

class WriteFixture final : public Fixture {
 public:
  WriteFixture(DataFile data, Job job)
      : data_(std::move(data)), job_(job), count_(data_.shape), stride_(count_.size(), 1) {
    if (job == Job::every_fifth || job == Job::fifth_of_new) {
      count_.back() = (count_.back() + 4) / (stride_.back() = 5);
    }
    values_.resize(peer::product(count_));
    generate_values(0, values_);
  }
  WriteFixture(const WriteFixture&) = delete;
  WriteFixture& operator=(const WriteFixture&) = delete;
  ~WriteFixture() override { ::unlink(path_.c_str()); }

  void prepare() override {
    std::filesystem::remove(path_);
    if (job_ == Job::every_fifth) std::filesystem::copy_file(path_of(data_), path_);
    ::sync();
  }
  void poison_result() override {}

  std::size_t digest_result() override {
    std::vector<float> found(peer::product(data_.shape));
    ok(H5Dread(peer::open_dataset(path_, "x"), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
               found.data()));
    return digest_of(found);
  }
  [[nodiscard]] std::uint64_t stored_nbytes() const override {
    return std::filesystem::file_size(path_);
  }

  void keep_values_on_device() {
    on_device_.emplace(values_.size() * sizeof(float));
    on_device_->copy_from(values_.data());
  }

  void with_h5slab() { write_with_h5slab(nullptr); }
  void with_h5slab_from_device() { write_with_h5slab(on_device_->get()); }

  void with_libhdf5_from_device() {
    on_device_->copy_to(values_.data());
    with_libhdf5();
  }

  void with_libhdf5() {
    write_with_libhdf5(
        job_ == Job::every_fifth
            ? peer::Id(H5Dopen2(peer::open_file(path_, H5F_ACC_RDWR), "x", H5P_DEFAULT))
            : create_data_file(data_, path_, first_shape(), max_shape()));
    const int descriptor = ::open(path_.c_str(), O_RDONLY);
    ::fdatasync(descriptor);
    ::close(descriptor);
  }

 private:
  [[nodiscard]] Extents first_shape() const {
    return job_ == Job::append_rows ? Extents{0, data_.shape[1]} : data_.shape;
  }
  [[nodiscard]] Extents max_shape() const {
    return job_ == Job::append_rows ? Extents{H5S_UNLIMITED, data_.shape[1]} : data_.shape;
  }

  void write_with_h5slab(const void* on_device) {
    h5slab::File file(path_, H5SLAB_MODE_UPDATE_OR_CREATE);
    h5slab::Storage storage{.chunk_shape = data_.chunks};
    if (data_.is_compressed) {
      storage.filters = {{H5SLAB_FILTER_SHUFFLE}, {H5SLAB_FILTER_DEFLATE, {4}}};
    }
    const h5slab::Dataset x =
        job_ == Job::every_fifth
            ? file.dataset("x")
            : file.object().create_dataset("x", h5slab::Type::of<float>(),
                                           h5slab::Space(first_shape(), max_shape()), storage);
    if (job_ == Job::append_rows) {
      for (std::size_t at = 0; at < values_.size(); at += data_.shape[1]) {
        x.append(0, 1, &values_[at], data_.shape[1] * sizeof(float));
      }
    } else if (on_device != nullptr) {
      x.write_device(on_device, values_.size() * sizeof(float), nullptr);
    } else {
      x.write(values_, &x.space().select_hyperslab(Extents(count_.size()), stride_, count_));
    }
    file.close();
  }

  void write_with_libhdf5(hid_t x) {
    if (job_ == Job::append_rows) return append_with_libhdf5(x);
    if (job_ == Job::create) return peer::write_all(x, values_.data());
    const peer::Id space(H5Dget_space(x));
    peer::select(space, Extents(count_.size()), stride_, count_);
    ok(H5Dwrite(x, H5T_NATIVE_FLOAT, peer::make_space(count_), space, H5P_DEFAULT, values_.data()));
  }

  void append_with_libhdf5(hid_t x) {
    const std::array<hsize_t, 2> row{1, data_.shape[1]};
    const peer::Id memory = peer::make_space({1, row[1]});
    for (hsize_t i = 0; i < data_.shape[0]; ++i) {
      ok(H5Dset_extent(x, std::array{i + 1, row[1]}.data()));
      const peer::Id space(H5Dget_space(x));
      ok(H5Sselect_hyperslab(space, H5S_SELECT_SET, std::array<hsize_t, 2>{i, 0}.data(), nullptr,
                             row.data(), nullptr));
      ok(H5Dwrite(x, H5T_NATIVE_FLOAT, memory, space, H5P_DEFAULT, &values_[i * row[1]]));
    }
  }

  DataFile data_;
  Job job_;
  Extents count_;
  Extents stride_;
  std::vector<float> values_;
  std::optional<h5slab::DeviceBuffer> on_device_;
  std::string path_ = data_folder() / "written.h5";
};

Case write_case(const std::string& name, const DataFile& data, Job job) {
  return {name,
          [=] { return std::make_unique<WriteFixture>(data, job); },
          {contender<WriteFixture>("h5slab", Role::ours, &WriteFixture::with_h5slab),
           contender<WriteFixture>("libhdf5", Role::peer, &WriteFixture::with_libhdf5)}};
}

Case device_write_case(const std::string& name, const DataFile& data) {
  const auto make_fixture = [=] {
    auto fixture = std::make_unique<WriteFixture>(data, Job::create);
    fixture->keep_values_on_device();
    return fixture;
  };
  return {name,
          make_fixture,
          {contender<WriteFixture>("h5slab", Role::ours, &WriteFixture::with_h5slab_from_device),
           contender<WriteFixture>("libhdf5", Role::peer, &WriteFixture::with_libhdf5_from_device),
           contender<WriteFixture>("from the host", Role::floor, &WriteFixture::with_h5slab)}};
}

}  // namespace

std::vector<Case> device_write_cases() {
  const Extents cube{256, 1024, 1024};
  return {
      device_write_case("GPU write, gzip", line_gzip()),
      device_write_case("GPU write, raw",
                        {.name = "line", .shape = {1 << 28}, .chunks = {1 << 18}}),
      device_write_case(
          "GPU write, gzip pillars",
          {.name = "cube", .shape = cube, .chunks = {256, 32, 32}, .is_compressed = true}),
  };
}

std::vector<Case> write_cases() {
  const DataFile cube_raw{
      .name = "cube_raw", .shape = cube_gzip().shape, .chunks = cube_gzip().chunks};
  return {
      write_case("write", line_gzip(), Job::create),
      write_case("write every 5th, gzip", cube_gzip(), Job::every_fifth),
      write_case("write every 5th, raw", cube_raw, Job::every_fifth),
      write_case("write every 5th, raw, new", cube_raw, Job::fifth_of_new),
      write_case(
          "write rows",
          {.name = "table", .shape = {200000, 8}, .chunks = {4096, 8}, .is_compressed = true},
          Job::append_rows),
      write_case("write raw, chunked", {.name = "line", .shape = {1 << 27}, .chunks = {1 << 18}},
                 Job::create),
      write_case("write raw, contiguous", {.name = "line", .shape = {1 << 27}, .chunks = {}},
                 Job::create),
  };
}

}  // namespace bench
