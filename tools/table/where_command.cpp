#include <algorithm>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/output_type.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/slice_text.hpp"
#include "tools/common/text.hpp"
#include "tools/table/hit_writer.hpp"

namespace h5slab::tools {
namespace {

struct WhereArguments {
  void declare(CommandLine& line) {
    line.argument("FILE", file, "An HDF5 file, or its URL");
    line.argument("TABLE", table, "A dataset in it, or a group of columns");
    line.argument("CONDITION", condition, "Such as '0 < x <= 1'. x is a dataset's element");
    line.optional_argument("SLICE", slice, "Where to look, as in NumPy. Default: everywhere");
    line.flag("--count", only_counts, "Print how many hits there are");
    line.flag("--no-values", only_indices, "Give only the indices");
    line.option("-c,--columns", "NAME,...", columns, "The columns to give. Default: all");
    line.option(
        "-n,--limit", "N", [this](const std::string& text) { limit = parse_count(text); },
        "Stop after so many hits");
    destination.declare(line);
    line.flag(
        "--index", uses_index,
        "Keep each chunk's minimum and maximum in FILE.h5slab-index, to skip chunks next time");
    line.option("--index-folder", "FOLDER", index_folder,
                "The same, with that file in this folder");
    line.flag("-v,--verbose", is_verbose, "Tell how many chunks were read");
    input.declare(line);
  }

  void check() const {
    if (only_counts && (only_indices || !columns.empty() || destination.names_format())) {
      throw UsageError(
          "--count gives one number, so it takes no --no-values, --columns or --format");
    }
    if (only_indices && !columns.empty()) throw UsageError("--no-values takes no --columns");
    refuse_url_as_output(index_folder);
  }

  std::string file;
  std::string table;
  std::string condition;
  std::string slice;
  std::string columns;
  std::string index_folder;
  std::uint64_t limit = UINT64_MAX;
  Destination destination;
  bool only_counts = false;
  bool only_indices = false;
  bool uses_index = false;
  bool is_verbose = false;
  InputOptions input;
};

Type chosen_columns(const Table& table, const std::string& list) {
  Type type = table.type();
  if (list.empty() || (list == "x" && type.info().type_class != H5SLAB_CLASS_COMPOUND)) return type;
  const std::vector<std::string_view> parts = split(list, ",");
  const std::vector<std::string> names(parts.begin(), parts.end());
  std::vector<const char*> pointers(names.size());
  std::ranges::transform(names, pointers.begin(),
                         [](const std::string& name) { return name.c_str(); });
  return type.select_fields(pointers);
}

// Returns whether the scan has come to its end.
bool write_hits(const Table& table, const WhereArguments& arguments, Where how, Printer& out) {
  constexpr std::size_t kHitBatchNbytes = 16 << 20;
  const Destination& destination = arguments.destination;
  const bool is_npy = destination.format() == DataFormat::npy;
  const Type type = output_type(chosen_columns(table, arguments.columns),
                                destination.is_binary() ? OutputFormat::npy : OutputFormat::text);
  how.memory_type = &type;
  std::uint64_t left = arguments.limit;
  if (is_npy) left = std::min(left, table.count_where(arguments.condition, how));
  const HitBatches batches = table.where_batches(arguments.condition, kHitBatchNbytes, how);
  HitWriter writer(out, destination.format(), arguments.only_indices ? nullptr : &type, left);
  while (left > 0) {
    h5slab_values* indices = nullptr;
    h5slab_values* values = nullptr;
    check(h5slab_hits_next(batches.get(), &indices, arguments.only_indices ? nullptr : &values));
    if (indices == nullptr) return true;
    Values batch(indices);
    const std::uint64_t count = std::min(batch.size(), left);
    writer.write(std::move(batch), values != nullptr ? std::optional(Values(values)) : std::nullopt,
                 count);
    left -= count;
  }
  return is_npy;
}

}  // namespace

int run_where(CommandLine& line) {
  WhereArguments arguments;
  arguments.declare(line);
  line.parse(R"(
  h5slab where run.h5 /x 'x > 300 and x <= 301'        each hit's flat index and value
  h5slab where run.h5 /cube 'isnan(x)' '::2' --count   how many, within a slice
  h5slab where run.h5 /events '5 <= t < 6' --index     next time, only the chunks in that range
  h5slab where run.h5 /events 'e > 1e3' -c t,e -o hits.csv)");
  arguments.check();

  const Object object = open_object(arguments.input.open(arguments.file), arguments.table);
  const Table table(object);
  Space space = table.space();
  space.select_axes(parse_slicing(arguments.slice, space.shape()).axes);
  auto report = defaults<h5slab_where_report>();
  auto options = defaults<h5slab_where_options>();
  Progress progress(arguments.table);
  const h5slab_read_options read = progress.watching(arguments.input.read);
  options.read = &read;
  options.side_file_folder = arguments.index_folder.c_str();
  options.report = &report;
  if (arguments.uses_index || !arguments.index_folder.empty()) {
    options.minmax = H5SLAB_MINMAX_IN_SIDE_FILE;
  }
  const Where how{nullptr, &space, &options};

  refuse_to_overwrite(arguments.file, arguments.destination.path());
  refuse_to_overwrite(object, arguments.destination.path());
  Printer out(arguments.destination.path());
  if (arguments.only_counts) {
    out.print("{}\n", std::min(arguments.limit, table.count_where(arguments.condition, how)));
  }
  const bool is_complete = arguments.only_counts || write_hits(table, arguments, how, out);
  out.finish();
  if (report.warning[0] != '\0') complain(report.warning);
  if (arguments.is_verbose && !is_complete) {
    complain("stopped at the limit, so there is no count of chunks");
  } else if (arguments.is_verbose) {
    complain(fmt::format("read {} of {}{}", report.chunks_read,
                         counted(report.chunks_touched, "chunk"),
                         report.saved_side_file != 0 ? ", and saved the index" : ""));
  }
  return 0;
}

}  // namespace h5slab::tools
