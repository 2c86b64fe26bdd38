// The h5slab command: which subcommand runs, and how it ends.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr int kBadUsage = 2;

struct Subcommand {
  const char* name;
  int (*run)(CommandLine&);
  const char* summary;
  int failure_code = 1;
};

constexpr std::array kSubcommands{
    Subcommand{"ls", run_ls, "List the objects in a file, as h5ls does"},
    Subcommand{"dump", run_dump, "Print a file's structure and data, as h5dump does"},
    Subcommand{"stat", run_stat,
               "Show where a file's bytes go, as h5stat does, and judge its chunks"},
    Subcommand{"diff", run_diff, "Compare two files or objects, as h5diff does", 2},
    Subcommand{"repack", run_repack, "Copy a file with other filters or chunks, as h5repack does"},
    Subcommand{"check", run_check, "Verify every structure, checksum and chunk of a file", 2},
    Subcommand{"recover", run_recover, "Finish or clear up after a writer that died"},
    Subcommand{"plot", run_plot, "Draw a slice as a line or an image, in the terminal or as a PNG"},
    Subcommand{"read", run_read, "Read a slice of a dataset, as text, CSV, .npy or raw bytes"},
    Subcommand{"explain", run_explain, "Show what reading a slice would do"},
    Subcommand{"where", run_where, "Find the elements or rows that meet a condition"},
    Subcommand{"merge", run_merge, "Merge sorted tables into one"},
    Subcommand{"searchsorted", run_searchsorted, "Find where numbers belong in a sorted column"},
    Subcommand{"run", run_run, "Run an unchanged HDF5 program, with faster reads", 125},
};

std::string overview() {
  std::string text =
      "Fast reads of ordinary HDF5 files.\nUsage: h5slab SUBCOMMAND [OPTIONS] ...\n\n";
  for (const Subcommand& each : kSubcommands) {
    text += fmt::format("  {:<14}{}\n", each.name, each.summary);
  }
  return text + "\nFor options and examples: h5slab SUBCOMMAND --help\n";
}

int run_subcommand(const Subcommand& subcommand, std::span<char*> given) {
  try {
    CommandLine line(subcommand.name, subcommand.summary, given);
    return subcommand.run(line);
  } catch (const Answered&) {
    return 0;
  } catch (const UsageError& error) {
    complain(fmt::format("{} (see h5slab {} --help)", error.what(), subcommand.name));
    return kBadUsage;
  } catch (const OutputError& error) {
    if (!error.is_closed_pipe) complain(error.what());
  } catch (const std::bad_alloc&) {
    complain("out of memory");
  } catch (const std::exception& error) {
    complain(error.what());
  }
  return subcommand.failure_code;
}

int run(std::span<char*> given) {
  if (given.empty()) {
    std::fputs(overview().c_str(), stderr);
    return kBadUsage;
  }
  const std::string name = given[0];
  const bool wants_version = name == "-V" || name == "--version";
  if (wants_version || name == "-h" || name == "--help" || name == "help") {
    std::fputs((wants_version ? fmt::format("h5slab {}\n", h5slab_version()) : overview()).c_str(),
               stdout);
    return 0;
  }
  std::vector<std::string> names;
  for (const Subcommand& each : kSubcommands) {
    if (each.name == name) return run_subcommand(each, given.subspan(1));
    names.emplace_back(each.name);
  }
  const std::string hint = suggestion(name, names);
  complain(fmt::format("there is no subcommand {}{}", quote(name),
                       hint.empty() ? " (see h5slab --help)" : hint));
  return kBadUsage;
}

}  // namespace
}  // namespace h5slab::tools

int main(int argc, char** argv) {
  return h5slab::tools::run(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
}
