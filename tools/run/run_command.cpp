#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "tools/commands.hpp"
#include "tools/common/text.hpp"
#include "tools/run/program.hpp"
#include "tools/run/tallies.hpp"

namespace h5slab::tools {
namespace {

// It lies below the libh5slab that this command has loaded, wherever the two were installed.
std::filesystem::path find_preload() {
  Dl_info library{};
  if (::dladdr(h5slab_version(), &library) == 0) throw std::runtime_error("cannot find libh5slab");
  std::filesystem::path path =
      std::filesystem::canonical(library.dli_fname).parent_path() / "h5slab/h5slab-preload.so";
  if (!std::filesystem::exists(path)) {
    throw std::runtime_error(fmt::format("the installation lacks {}", quote(path.string())));
  }
  return path;
}

// It adds at the end, since a sanitizer's runtime or an allocator must stay first.
void append_to_variable(const char* name, const std::string& item) {
  const char* before = std::getenv(name);
  const std::string value =
      before != nullptr && *before != '\0' ? fmt::format("{}:{}", before, item) : item;
  ::setenv(name, value.c_str(), 1);
}

// The loader's lists have no way to quote. LD_PRELOAD is split at spaces too, and the other is not.
void preload(const std::filesystem::path& library) {
  const std::string path = library.string();
  if (path.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(
        fmt::format("cannot preload {}: its path has a colon or a semicolon", quote(path)));
  }
  const bool has_space = path.find(' ') != std::string::npos;
  if (has_space) append_to_variable("LD_LIBRARY_PATH", library.parent_path());
  append_to_variable("LD_PRELOAD", has_space ? library.filename() : library);
}

}  // namespace

int run_run(CommandLine& line) {
  bool wants_report = false;
  line.flag("--report", wants_report,
            "At the end, say on standard error how many calls were served, and why not the others");
  const std::span<char*> program = line.program("The program and its arguments");
  line.parse(R"(
  h5slab run -- python analyse.py run.h5
  h5slab run --report -- ./simulation --restart state.h5)");

  preload(find_preload());
  if (!wants_report) replace_process(program);
  const Tallies tallies;
  ::setenv("H5SLAB_TALLY", tallies.path().c_str(), 1);
  const int status = run_as_child(program);
  std::fputs(tallies.report().c_str(), stderr);
  return end_as_child_did(status);
}

}  // namespace h5slab::tools
