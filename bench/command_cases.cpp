// The h5slab command beside the HDF5 tools, each as a process of its own.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "bench/data.hpp"
#include "bench/harness.hpp"

namespace bench {
namespace {

using Words = std::vector<std::string>;

// The arguments are `options`, the input, and for diff and repack, a second file.
class CommandFixture final : public Fixture {
 public:
  CommandFixture(std::string name, Words options, const DataFile& data)
      : name_(std::move(name)), arguments_(std::move(options)), data_(data) {
    arguments_.push_back(path_of(data));
    if (name_ != "dump") arguments_.push_back(second_);
    if (name_ == "diff") {
      std::filesystem::copy_file(path_of(data), second_,
                                 std::filesystem::copy_options::overwrite_existing);
    }
  }
  CommandFixture(const CommandFixture&) = delete;
  CommandFixture& operator=(const CommandFixture&) = delete;
  ~CommandFixture() override {
    ::unlink(second_.c_str());
    ::unlink(text_.c_str());
  }

  void prepare() override {
    if (name_ == "repack") std::filesystem::remove(second_);
    std::filesystem::remove(text_);
    ::sync();
  }
  void poison_result() override {}

  std::size_t digest_result() override {
    if (name_ != "repack") {
      return std::hash<std::string>()((std::ostringstream() << std::ifstream(text_).rdbuf()).str());
    }
    std::vector<float> found(peer::product(data_.shape));
    peer::ok(H5Dread(peer::open_dataset(second_, "x"), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL,
                     H5P_DEFAULT, found.data()));
    return digest_of(found);
  }
  [[nodiscard]] std::uint64_t stored_nbytes() const override {
    return name_ == "repack" ? std::filesystem::file_size(second_) : 0;
  }
  [[nodiscard]] bool runs_in_this_process() const override { return false; }

  void with_h5slab() { run({H5SLAB_COMMAND, name_}); }
  void with_libhdf5() { run({HDF5_TOOLS "/h5" + name_}); }

 private:
  void run(Words words) {
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    const pid_t child = ::fork();
    if (child == 0) {
      ::dup2(::creat(text_.c_str(), 0666), STDOUT_FILENO);
      ::execv(pointers[0], pointers.data());
      ::_exit(127);
    }
    int status = -1;
    if (child < 0 || ::waitpid(child, &status, 0) < 0 || status != 0) {
      throw std::runtime_error(words[0] + " failed");
    }
  }

  std::string name_;
  Words arguments_;
  DataFile data_;
  std::string second_ = data_folder() / "second.h5";
  std::string text_ = data_folder() / "printed.txt";
};

Case command_case(const std::string& name, const Words& options, const DataFile& data,
                  const std::string& target) {
  std::string title = "command " + name;
  for (const std::string& option : options) title += " " + option;
  return {title,
          target.empty() ? "" : "ratio " + target,
          [=] { return std::make_unique<CommandFixture>(name, options, data); },
          {contender<CommandFixture>("h5slab", Role::ours, &CommandFixture::with_h5slab),
           contender<CommandFixture>("libhdf5", Role::peer, &CommandFixture::with_libhdf5)}};
}

}  // namespace

std::vector<Case> command_cases() {
  if (!std::filesystem::exists(HDF5_TOOLS "/h5dump")) {
    std::cerr
        << "Skipping the command's cases: the CMake option H5SLAB_HDF5_TOOLS names no HDF5 tools\n";
    return {};
  }
  return {
      command_case("diff", {}, line_gzip(), "4"),
      command_case("repack", {"-f", "GZIP=4"}, line_gzip(), "4"),
      command_case("repack", {"-l", "CHUNK=256x16x16"}, cube_gzip(), ""),
      command_case("dump", {}, {.name = "line_short", .shape = {10'000'000}, .chunks = {1 << 18}},
                   "10"),
  };
}

}  // namespace bench
