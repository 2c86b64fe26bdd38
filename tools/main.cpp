// The h5slab command: which subcommand runs, and how it ends.

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr int kBadUsage = 2;

std::string overview() {
  std::string text =
      "Fast reads of ordinary HDF5 files.\nUsage: h5slab SUBCOMMAND [OPTIONS] ...\n\n";
  for (const Subcommand& each : kSubcommands) {
    text += fmt::format("  {:<14}{}\n", each.name, each.summary);
  }
  return text + "\nFor options and examples: h5slab SUBCOMMAND --help\n";
}

// A complaint about the usage may quote any argument.
std::string without_secrets_of(std::span<char*> given, std::string message) {
  for (const std::string_view word : given) {
    const std::string value(word.substr(word.starts_with('-') ? word.find('=') + 1 : 0));
    const std::string shown = without_secrets(value);
    if (shown == value) continue;
    for (std::size_t at = 0; (at = message.find(value, at)) != std::string::npos;
         at += shown.size()) {
      message.replace(at, value.size(), shown);
    }
  }
  return message;
}

int run_subcommand(const Subcommand& subcommand, std::span<char*> given) {
  try {
    CommandLine line(subcommand.name, subcommand.summary, given);
    return subcommand.run(line);
  } catch (const Answered&) {
    return 0;
  } catch (const UsageError& error) {
    complain(fmt::format("{} (see h5slab {} --help)", without_secrets_of(given, error.what()),
                         subcommand.name));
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
  complain(fmt::format("there is no subcommand {}{}", quote(without_secrets(name)),
                       hint.empty() ? " (see h5slab --help)" : hint));
  return kBadUsage;
}

}  // namespace
}  // namespace h5slab::tools

int main(int argc, char** argv) try {
  return h5slab::tools::run(std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
} catch (const std::exception& error) {
  std::fprintf(stderr, "h5slab: %s\n", error.what());
  return 1;
}
