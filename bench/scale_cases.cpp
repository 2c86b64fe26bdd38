// Reads whose working memory must not grow with the data. Their files are removed afterwards.

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "bench/data.hpp"
#include "bench/host_read.hpp"

namespace bench {
namespace {

// Shared by the cases of one file.
class PassingFile {
 public:
  explicit PassingFile(DataFile data) : data_(std::move(data)) {
    constexpr std::uint64_t kIndexNbytesPerChunk = 100;
    const std::uint64_t needed =
        data_.shape[0] * sizeof(float) + data_.shape[0] / data_.chunks[0] * kIndexNbytesPerChunk;
    const std::uint64_t available = std::filesystem::space(data_folder()).available;
    if (available < needed + needed / 10) {
      throw std::runtime_error(fmt::format("it needs {} MB of free space in {}, which has {} MB",
                                           (needed + needed / 10) / 1000000, data_folder().string(),
                                           available / 1000000));
    }
    // With no name, it goes away however the process ends.
    descriptor_ = ::open(data_folder().c_str(), O_TMPFILE | O_RDWR, 0600);
    if (descriptor_ < 0) {
      throw std::runtime_error("cannot make a file in " + data_folder().string());
    }
    write_data_file(data_, path());
    ::fdatasync(descriptor_);
  }
  PassingFile(const PassingFile&) = delete;
  PassingFile& operator=(const PassingFile&) = delete;
  ~PassingFile() { ::close(descriptor_); }

  [[nodiscard]] std::string path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }
  void drop_from_page_cache() const { ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

 private:
  DataFile data_;
  int descriptor_ = -1;
};

class ScaleRead final : public HostRead {
 public:
  ScaleRead(std::shared_ptr<PassingFile> file, const DataFile& data, std::uint64_t stride,
            bool is_cold)
      : HostRead(strided(file->path(), data.shape, {0}, {stride})),
        file_(std::move(file)),
        is_cold_(is_cold) {}

  void prepare() override {
    if (is_cold_) file_->drop_from_page_cache();
  }

 private:
  std::shared_ptr<PassingFile> file_;
  bool is_cold_;
};

void add_cases(std::vector<Case>& cases, const DataFile& data, std::uint64_t stride) {
  constexpr std::uint64_t kMostChunksForLibhdf5 = 1 << 20;  // It takes 6 KiB of memory for each.
  const auto file = std::make_shared<std::shared_ptr<PassingFile>>();
  for (const bool is_cold : {false, true}) {
    cases.push_back({data.name + (is_cold ? ", cold" : ", warm"),
                     "64 MiB",
                     [=] {
                       if (*file == nullptr) *file = std::make_shared<PassingFile>(data);
                       return std::make_unique<ScaleRead>(*file, data, stride, is_cold);
                     },
                     {contender<HostRead>("h5slab", Role::ours, &HostRead::with_h5slab)}});
    if (data.shape[0] / data.chunks[0] > kMostChunksForLibhdf5) continue;
    cases.back().contenders.push_back(
        contender<HostRead>("libhdf5", Role::peer, &HostRead::with_libhdf5_flat));
  }
}

}  // namespace

std::vector<Case> scale_cases() {
  std::vector<Case> cases;
  add_cases(cases, {.name = "6,000,000 chunks of one", .shape = {6'000'000}, .chunks = {1}}, 1);
  add_cases(cases, {.name = "20 GB, stride 10", .shape = {5'000'000'000}, .chunks = {1 << 18}}, 10);
  return cases;
}

}  // namespace bench
