// The h5slab command: its arguments, and how it ends.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "tools/query.hpp"
#include "tools/text.hpp"

namespace h5slab::tools {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

constexpr const char* kExamples = R"(Examples:
  h5slab read run.h5 /x 1::10 -o out.npy       every 10th element, into a NumPy file
  h5slab read run.h5 /cube '::2,5,:'           as text, a line for each row
  h5slab read run.h5 /x 1::10 --device         by way of the GPU
  h5slab explain run.h5 /x 1::10               what that read would cost)";

// `names` are in the order of the enum's values.
template <class Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Enum& value,
                        const std::vector<std::string>& names, const std::string& help) {
  const auto set = [&value, names](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  return command.add_option_function<std::string>(flag, set, help)->check(CLI::IsMember(names));
}

void add_query_options(CLI::App& command, QueryArguments& arguments) {
  command.add_option("FILE", arguments.file, "An HDF5 file")->required();
  command.add_option("DATASET", arguments.dataset, "A path in it, such as /group/x")->required();
  command.add_option("SLICE", arguments.slice,
                     "As in NumPy: 1::10, or '::2,5,:'. Default: everything");
  auto* device = command.add_flag("--device", arguments.device, "Read into GPU memory");
  add_choice(command, "--gather", arguments.gather, {"auto", "host", "device"},
             "Who picks the elements out of the chunks")
      ->needs(device);
  add_choice(command, "--decode", arguments.decode, {"auto", "host", "device"},
             "Who decompresses the chunks")
      ->needs(device);
  add_choice(command, "--other-files", arguments.file_options.other_files,
             {"default", "none", "any"},
             "Which other files it may point to. By default, raw data must lie in its folder");
  command.add_flag("--ignore-locks", arguments.file_options.ignore_locks,
                   "Read a file that is open for writing");
  command
      .add_option("--threads", arguments.threads,
                  "The most to use. Default: H5SLAB_THREADS, or all")
      ->check(CLI::Range(1, 1024));
}

// In the reverse order that CLI11 takes. It would take a slice such as "-5:" for an option, so that
// gets a space in front, which the slice parser ignores.
std::vector<std::string> prepare_arguments(std::span<char*> given) {
  std::vector<std::string> arguments;
  for (auto next = given.rbegin(); next != given.rend(); ++next) {
    const std::string_view word = *next;
    const bool is_negative = word.size() > 1 && word[0] == '-' && word[1] >= '0' && word[1] <= '9';
    arguments.push_back((is_negative ? " " : "") + std::string(word));
  }
  return arguments;
}

int complain(std::string_view message, int exit_code) {
  std::fputs(fmt::format("h5slab: {}\n", printable(message)).c_str(), stderr);
  return exit_code;
}

int run(std::span<char*> given) {
  CLI::App app("Fast reads of ordinary HDF5 files.", "h5slab");
  app.set_version_flag("-V,--version", fmt::format("h5slab {}", h5slab_version()));
  app.footer(kExamples);
  app.require_subcommand(0, 1);

  QueryArguments query;
  std::string output;
  CLI::App& read = *app.add_subcommand("read", "Read a slice of a dataset");
  add_query_options(read, query);
  read.add_option("-o,--output", output,
                  "A .npy file to write, or - for standard output. Default: text");
  read.callback([&] { run_read(query, output); });

  CLI::App& explain = *app.add_subcommand("explain", "Show what reading a slice would do");
  add_query_options(explain, query);
  explain.callback([&] { run_explain(query); });

  CLI::App& recover = *app.add_subcommand("recover", "Finish or clear up after a writer that died");
  recover.add_option("FILE", query.file, "An HDF5 file")->required();
  recover.callback(
      [&] { std::puts(File::recover(query.file) ? "recovered" : "nothing to recover"); });

  try {
    app.parse(prepare_arguments(given));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    return complain(fmt::format("{} (see h5slab --help)", error.what()), kBadUsage);
  }
  if (!app.get_subcommands().empty()) return 0;
  std::fputs(app.help().c_str(), stderr);
  return kBadUsage;
}

}  // namespace
}  // namespace h5slab::tools

int main(int argc, char** argv) {
  using namespace h5slab::tools;
  try {
    return run(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
  } catch (const std::bad_alloc&) {
    return complain("out of memory", kFailed);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailed);
  }
}
