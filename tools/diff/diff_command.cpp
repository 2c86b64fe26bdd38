#include "tools/commands.hpp"
#include "tools/common/numbers.hpp"
#include "tools/diff/comparison.hpp"

namespace h5slab::tools {
namespace {

void declare_tolerance(CommandLine& line, Tolerance& tolerance) {
  const auto limit = [&](const char* names, std::optional<double>& value, const char* help) {
    line.option(
        names, "LIMIT",
        [&value](const std::string& text) {
          value = parse_real(text);
          if (*value < 0) throw UsageError("it cannot be negative");
        },
        help);
  };
  limit("-d,--delta", tolerance.absolute, "Numbers differ if |a - b| is more than this");
  limit("-p,--relative", tolerance.relative, "Numbers differ if |(a - b) / a| is more than this");
  line.flag("--use-system-epsilon", tolerance.is_epsilon,
            "Floats differ if |a - b| is more than their type's epsilon");
  line.flag("-N,--nan", tolerance.ignores_nan,
            "With one of those three: a NaN differs from nothing");
}

}  // namespace

int run_diff(CommandLine& line) {
  DiffOptions options;
  std::string first_file;
  std::string second_file;
  std::string first_path = "/";
  std::string second_path;
  line.argument("FILE1", first_file, "An HDF5 file, or its URL");
  line.argument("FILE2", second_file, "Another, or the same");
  line.optional_argument("OBJECT1", first_path,
                         "What to compare in the first. Default: everything");
  line.optional_argument("OBJECT2", second_path, "And in the second. Default: the same path");
  line.flag("-q,--quiet", options.is_quiet, "Print nothing, and stop at the first difference");
  line.flag("-r,--report", options.lists_elements, "Print each difference");
  line.flag_or_value(
      "-v,--verbose", {"0", "1", "2"},
      [&](const std::string& level) { options.verbosity = level.empty() ? 0 : level[0] - '0'; },
      "That, and every object; -v1 and -v2 say more about attributes");
  line.flag("-c,--compare", options.lists_incomparable,
            "List the objects that cannot be compared, and why");
  line.option(
      "-n,--count", "N",
      [&](const std::string& text) { options.most_differences = parse_count(text, 1); },
      "Leave an object after this many differences");
  declare_tolerance(line, options.tolerance);
  line.option(
      "--exclude-path", "PATH",
      [&](const std::string& path) { options.excluded_paths.push_back(absolute_path(path)); },
      "Leave this out, with all that is in it");
  line.option(
      "--exclude-attribute", "PATH",
      [&](const std::string& path) { options.without_attributes.push_back(absolute_path(path)); },
      "Leave out the attributes of this, and of all that is in it");
  line.flag("--follow-symlinks", options.follows_links,
            "Compare what soft and external links lead to");
  line.flag("--no-dangling-links", options.refuses_dangling,
            "With that: fail if one leads nowhere");
  line.flag("--json", options.as_json, "Print JSON");
  declare_memory_option(line, options.memory_nbytes);
  options.input.declare(line);
  line.parse(R"(
  h5slab diff a.h5 b.h5                       which objects differ
  h5slab diff -r -n 10 -d 1e-6 a.h5 b.h5 /x   the first 10 elements that are further apart
  h5slab diff -q a.h5 b.h5 && echo same       the exit code: 0 equal, 1 different, 2 failed)");
  const Tolerance& tolerance = options.tolerance;
  if ((tolerance.absolute && tolerance.relative) ||
      (tolerance.is_epsilon && (tolerance.absolute || tolerance.relative))) {
    throw UsageError("-d, -p and --use-system-epsilon exclude each other");
  }
  if (options.refuses_dangling && !options.follows_links) {
    throw UsageError("--no-dangling-links needs --follow-symlinks");
  }
  options.lists_elements = (options.lists_elements || options.verbosity >= 0) && !options.is_quiet;
  options.has_relative = tolerance.relative.has_value();

  const File first = options.input.open(first_file);
  const File second = options.input.open(second_file);
  Printer out;
  auto report = std::make_unique<Report>();
  if (!options.is_quiet) {
    report = options.as_json ? make_json_report(out) : make_text_report(options, out);
  }
  Comparison comparison(options, *report, out);
  out.attempt([&] {
    comparison.compare(first, absolute_path(first_path), second,
                       absolute_path(second_path.empty() ? first_path : second_path));
  });
  report->finish(comparison.is_equal() && !out.has_failed());
  out.finish();
  if (out.has_failed()) return 2;
  return comparison.is_equal() ? 0 : 1;
}

}  // namespace h5slab::tools
