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
  CommandFixture(std::string name, Words options, const std::string& input)
      : name_(std::move(name)), arguments_(std::move(options)) {
    arguments_.push_back(input);
    if (name_ == "diff" || name_ == "repack") arguments_.push_back(second_);
    if (name_ == "diff") {
      std::filesystem::copy_file(input, second_, std::filesystem::copy_options::overwrite_existing);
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
    const peer::Id x = peer::open_dataset(second_, "x");
    std::vector<float> found(H5Sget_simple_extent_npoints(peer::Id(H5Dget_space(x))));
    peer::ok(H5Dread(x, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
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
  std::string second_ = data_folder() / "second.h5";
  std::string text_ = data_folder() / "printed.txt";
};

// `input` gives the file's path, and writes it on first use.
Case command_case(const std::string& title, const std::string& name, const Words& options,
                  const std::function<std::string()>& input) {
  return {title,
          [=] { return std::make_unique<CommandFixture>(name, options, input()); },
          {contender<CommandFixture>("h5slab", Role::ours, &CommandFixture::with_h5slab),
           contender<CommandFixture>("libhdf5", Role::peer, &CommandFixture::with_libhdf5)}};
}

Case data_case(const std::string& name, const Words& options, const DataFile& data) {
  std::string title = "command " + name;
  for (const std::string& option : options) title += " " + option;
  return command_case(title, name, options, [=] { return path_of(data); });
}

Case listing_case(const std::string& format_name, peer::Format format) {
  const auto input = [=] {
    const std::string path = data_folder() / ("objects_" + format_name + ".h5");
    if (std::filesystem::exists(path)) return std::string(path);
    {
      const peer::Id file = peer::create_file(path + ".partial", format);
      for (int i = 0; i < 100'000; ++i) {
        peer::create_dataset(file, "x" + std::to_string(i), {.type = H5T_IEEE_F32LE, .shape = {3}});
      }
    }
    publish(path + ".partial", path);
    return std::string(path);
  };
  return command_case("command ls, 100,000 objects, " + format_name, "ls", {}, input);
}

}  // namespace

std::vector<Case> command_cases() {
  if (!std::filesystem::exists(HDF5_TOOLS "/h5dump")) {
    std::cerr
        << "Skipping the command's cases: the CMake option H5SLAB_HDF5_TOOLS names no HDF5 tools\n";
    return {};
  }
  return {
      data_case("diff", {}, line_gzip()),
      data_case("repack", {"-f", "GZIP=4"}, line_gzip()),
      data_case("repack", {"-l", "CHUNK=256x16x16"}, cube_gzip()),
      data_case("dump", {}, {.name = "line_short", .shape = {10'000'000}, .chunks = {1 << 18}}),
      listing_case("earliest", peer::Format::earliest),
      listing_case("latest", peer::Format::latest),
  };
}

}  // namespace bench
