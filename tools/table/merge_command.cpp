#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/paths.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/text.hpp"
#include "tools/table/sort_keys.hpp"

namespace h5slab::tools {
namespace {

struct TablePlace {
  std::string file;
  std::string path;
};

// Either part may hold a colon, so the file is the longest start that exists.
TablePlace place_of_table(const std::string& given, const std::string& usual_path) {
  std::error_code ignored;
  for (std::size_t end = given.size(); end > 0 && end != std::string::npos;
       end = given.rfind(':', end - 1)) {
    if (!std::filesystem::exists(given.substr(0, end), ignored)) continue;
    return {given.substr(0, end), end < given.size() ? given.substr(end + 1) : usual_path};
  }
  return {given.substr(0, given.rfind(':')), usual_path};
}

struct MergeProgress {
  static int report(std::uint64_t done, std::uint64_t /*total*/, void* context) {
    auto& self = *static_cast<MergeProgress*>(context);
    self.bar.advance(done - std::exchange(self.rows_done, done));
    return 0;
  }

  Progress bar;
  std::uint64_t rows_done = 0;
};

void warn_of_differing_attributes(const Visit& visit) {
  constexpr std::string_view kFirstValue = " (merged value 1)";
  if (!visit.is_new()) return;
  for (const Entry& attribute : visit.object->attributes()) {
    if (!attribute.name.ends_with(kFirstValue)) continue;
    complain(fmt::format(
        "warning: {}: the inputs differ in the attribute {}, so it has each of "
        "their values, from {} on",
        quote(visit.path), quote(attribute.name.substr(0, attribute.name.rfind(kFirstValue))),
        quote(attribute.name)));
  }
}

}  // namespace

int run_merge(CommandLine& line) {
  CommandLine::Words inputs;
  SortKeys keys;
  std::string usual_path;
  std::string output;
  std::string name;
  auto options = defaults<h5slab_merge_options>();
  InputOptions input;
  line.arguments("FILE[:TABLE]", inputs,
                 "The sorted tables: compound datasets, or groups of columns");
  line.option(
      "-k,--key", "COLUMN[:desc],...", [&](const std::string& text) { keys.add(text); },
      "What they are sorted by, the most significant first");
  line.option("-t,--table", "PATH", usual_path, "The table in each file that names none");
  line.option("-o,--output", "FILE", output, "The HDF5 file to write");
  line.option("--name", "PATH", name, "Of the merged table. Default: that of the first");
  line.option(
      "--memory", "SIZE",
      [&](const std::string& text) { options.memory_nbytes = parse_size(text); },
      "The most to use. Default: 256M");
  input.declare(line);
  line.parse(R"(
  h5slab merge -k t -o all.h5 a.h5:/events b.h5:/events
  h5slab merge -k run,energy:desc -t /events -o all.h5 run*.h5)");
  if (keys.get().empty()) throw UsageError("--key is required");
  if (output.empty() || output == "-") throw UsageError("--output must name a file");

  std::vector<Table> tables;
  double rows = 0;
  for (const std::string& given : inputs) {
    const auto [file_path, path] = place_of_table(given, usual_path);
    const File file = input.open(file_path);
    if (path.empty()) {
      throw UsageError(
          fmt::format("{} needs a table: add :PATH to it, or give --table", quote(given)));
    }
    refuse_to_overwrite(file_path, output);
    const Object object = open_object(file, path);
    refuse_to_overwrite(object, output);
    if (const auto masks = try_to_open(file.object(), absolute_path(path) + "_validity")) {
      refuse_to_overwrite(*masks, output);
    }
    rows += static_cast<double>(tables.emplace_back(object).space().selected_count());
    if (name.empty()) name = path == "/" ? "merged" : path;
  }

  MergeProgress progress{Progress(output, rows)};
  options.threads = input.read.threads;
  options.progress = MergeProgress::report;
  options.progress_context = &progress;
  write_hdf5_file(output, defaults<h5slab_file_options>(), [&](const File& merged) {
    merge_into(tables, keys.get(), merged.object(), name, nullptr, &options);
    merged.object(name).visit(warn_of_differing_attributes, {.path = name});
  });
  return 0;
}

}  // namespace h5slab::tools
