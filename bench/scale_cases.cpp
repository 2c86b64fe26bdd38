// Reads whose working memory must not grow with the data. Their files are removed afterwards.

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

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
    remove_at_the_end();
    write_data_file(data_, path_);
    descriptor_ = ::open(path_.c_str(), O_RDONLY);
    ::fdatasync(descriptor_);
  }
  PassingFile(const PassingFile&) = delete;
  PassingFile& operator=(const PassingFile&) = delete;
  ~PassingFile() {
    ::close(descriptor_);
    ::unlink(path_.c_str());
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  void drop_from_page_cache() const { ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

  // A file that only just fits takes several passes, each of which pushes other files out.
  void load_into_page_cache() const {
    constexpr int kMostPasses = 5;
    std::vector<char> buffer(1 << 20);
    for (int pass = 0; !is_in_page_cache(); ++pass) {
      if (pass == kMostPasses) throw std::runtime_error("the page cache does not hold the file");
      ::lseek(descriptor_, 0, SEEK_SET);
      while (::read(descriptor_, buffer.data(), buffer.size()) > 0) {
      }
    }
  }

 private:
  [[nodiscard]] bool is_in_page_cache() const {
    const std::size_t nbytes = std::filesystem::file_size(path_);
    std::vector<unsigned char> pages(nbytes / ::sysconf(_SC_PAGESIZE) + 1, 1);
    void* const mapping = ::mmap(nullptr, nbytes, PROT_READ, MAP_SHARED, descriptor_, 0);
    if (mapping == MAP_FAILED) throw std::runtime_error("cannot map " + path_);
    const bool is_known = ::mincore(mapping, nbytes, pages.data()) == 0;
    ::munmap(mapping, nbytes);
    return is_known &&
           std::ranges::all_of(pages, [](unsigned char page) { return (page & 1) != 0; });
  }

  // However this process ends, a child sees the pipe close. libhdf5 takes no file without a name.
  void remove_at_the_end() const {
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
    if (::fork() == 0) {
      ::setsid();  // Out of reach of Ctrl-C.
      ::close(ends[1]);
      char unused = 0;
      if (::read(ends[0], &unused, 1) == 0) ::unlink(path_.c_str());
      ::_exit(0);
    }
    ::close(ends[0]);
  }

  DataFile data_;
  std::string path_ = data_folder() / fmt::format("scale_{}_{}.h5", data_.shape[0], ::getpid());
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
    if (is_cold_) return file_->drop_from_page_cache();
    file_->load_into_page_cache();
  }

  // For all of a dataset. libhdf5 takes 6 KiB of memory for each chunk that one read touches.
  void with_libhdf5_in_parts() {
    constexpr std::uint64_t kPart = 10'000;
    for (std::uint64_t first = 0; first < result().size(); first += kPart) {
      const std::uint64_t count = std::min(kPart, result().size() - first);
      const Workload part{.path = file_->path(), .slabs = {{{first}, {1}, {count}}}, .size = count};
      part.read_with_libhdf5({count}, H5T_NATIVE_FLOAT, &result()[first]);
    }
  }

 private:
  std::shared_ptr<PassingFile> file_;
  bool is_cold_;
};

void add_cases(std::vector<Case>& cases, const DataFile& data, std::uint64_t stride) {
  const Contender peer =
      stride == 1
          ? contender<ScaleRead>("libhdf5 in parts", Role::peer, &ScaleRead::with_libhdf5_in_parts)
          : contender<HostRead>("libhdf5", Role::peer, &HostRead::with_libhdf5_flat);
  const auto file = std::make_shared<std::shared_ptr<PassingFile>>();
  for (const bool is_cold : {false, true}) {
    cases.push_back({data.name + (is_cold ? ", cold" : ", warm"),
                     [=] {
                       if (*file == nullptr) *file = std::make_shared<PassingFile>(data);
                       return std::make_unique<ScaleRead>(*file, data, stride, is_cold);
                     },
                     {contender<HostRead>("h5slab", Role::ours, &HostRead::with_h5slab), peer}});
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
