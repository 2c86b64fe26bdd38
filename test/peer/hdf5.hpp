// Just enough around libhdf5 to keep tests and benchmarks short.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace peer {

using Extents = std::vector<std::uint64_t>;

// Throws libhdf5's own message for a negative result.
[[noreturn]] void throw_last_error();
template <class Result>
Result ok(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

// Owns an identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(ok(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Id& operator=(Id other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

 private:
  hid_t id_ = -1;
};

// hsize_t is not the same type in every version. Empty extents become a null pointer.
class Sizes {
 public:
  explicit Sizes(const Extents& extents) : sizes_(extents.begin(), extents.end()) {}

  operator const hsize_t*() const { return sizes_.empty() ? nullptr : sizes_.data(); }

 private:
  std::vector<hsize_t> sizes_;
};

enum class Format : std::uint8_t { earliest, v18, latest };

// Changes a property list.
using Tweak = std::function<void(hid_t)>;

struct DatasetSpec {
  hid_t type = H5T_NATIVE_INT;
  Extents shape{};
  Extents chunks{};  // Empty for contiguous.
  Extents max_shape{};
  Tweak tweak{};  // Gets the creation properties.
};

Id create_file(const std::string& path, Format format = Format::earliest, const Tweak& tweak = {});
Id open_file(const std::string& path, unsigned flags = H5F_ACC_RDONLY);
Id open_dataset(const std::string& path, const std::string& name);
Id make_space(const Extents& shape, const Extents& max_shape = {});
Id create_dataset(hid_t parent, const std::string& name, const DatasetSpec& spec);

Id create_group(hid_t parent, const std::string& name, const Tweak& tweak = {});
void add_attribute(hid_t object, const std::string& name, hid_t type, const Extents& shape,
                   const void* data);

void select(hid_t space, const Extents& start, const Extents& stride, const Extents& count,
            const Extents& block = {}, H5S_seloper_t op = H5S_SELECT_SET);

// The data is of the dataset's own type unless `type` says otherwise.
void write_all(hid_t dataset, const void* data, hid_t type = -1);
void write_box(hid_t dataset, const Extents& start, const Extents& count, const void* data,
               hid_t type = -1);

// Row-major offsets in the order of the selection, for a small space.
std::vector<std::int64_t> selected_offsets(hid_t space);

std::uint64_t address_of(hid_t object);
Extents shape_of(hid_t dataset);
std::uint64_t product(const Extents& extents);
std::string version();

}  // namespace peer
