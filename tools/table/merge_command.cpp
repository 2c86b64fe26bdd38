#include <fmt/core.h>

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
  refuse_url_as_output(output);

  std::vector<Table> tables;
  double rows = 0;
  for (const std::string& given : inputs) {
    const auto [file, file_path, own_path] = input.open_start_of(given, ':');
    const std::string path = own_path.value_or(usual_path);
    if (path.empty()) {
      throw UsageError(
          fmt::format("{} needs a table: add :PATH to it, or give --table", quote(file_path)));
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
