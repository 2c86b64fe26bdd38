#include <algorithm>
#include <array>

#include "tools/commands.hpp"
#include "tools/common/query.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

// Gathering and decoding number their sides alike.
const char* side_name(int side) {
  return std::array{"auto", "host", "device", "both"}.at(side);
}

struct SourceState {
  std::string file;
  std::string dataset;
  bool is_missing;
  std::string problem;  // It is empty if the source opens.
};

std::vector<SourceState> sources_of(const Dataset& dataset) {
  std::vector<SourceState> sources;
  dataset.find_sources([&](const h5slab_source_info& it) {
    sources.push_back({it.file, it.dataset, it.status == H5SLAB_ERROR_NO_FILE, it.message});
  });
  return sources;
}

// For a URL, it tells what was fetched so far: the way to the dataset, and its index.
std::optional<h5slab_file_info> remote_info(const Dataset& dataset) {
  const Object object = dataset.object();
  if (!is_url(object.info().file_path)) return std::nullopt;
  return object.file().info();
}

void print_row(Printer& out, const char* name, const std::string& value) {
  out.print("{:<33}{}\n", std::string(name) + ":", value);
}

// Those that do not open have a quota of their own, so that a long list cannot hide them.
void print_sources(const std::vector<SourceState>& sources, Printer& out) {
  constexpr std::size_t kMostOfEachKind = 10;
  const auto missing = std::ranges::count_if(sources, &SourceState::is_missing);
  std::string summary = std::to_string(sources.size());
  if (missing > 0) {
    summary += fmt::format(", of which {} {} missing", missing, missing == 1 ? "is" : "are");
  }
  print_row(out, "sources", summary);
  std::size_t sound = 0;
  std::size_t unsound = 0;
  std::size_t left_out = 0;
  for (const SourceState& source : sources) {
    if (++(source.problem.empty() ? sound : unsound) > kMostOfEachKind) {
      ++left_out;
      continue;
    }
    const std::string note = source.is_missing ? "missing" : source.problem;
    out.print("  {} in {}{}{}\n", quote(source.dataset), quote(source.file),
              note.empty() ? "" : ": ", note);
  }
  if (left_out > 0) out.print("  and {} more, which --json lists\n", left_out);
}

void write_sources(const std::vector<SourceState>& sources, JsonWriter& json) {
  json.key("sources").begin_array();
  for (const SourceState& source : sources) {
    json.begin_object();
    json.key("file").value(source.file);
    json.key("dataset").value(source.dataset);
    json.key("is_missing").value(source.is_missing);
    if (!source.problem.empty()) json.key("problem").value(source.problem);
    json.end();
  }
  json.end();
}

void explain_as_text(const Query& query, const h5slab_read_report& report, bool device,
                     Printer& out) {
  const auto row = [&](const char* name, const std::string& value) { print_row(out, name, value); };
  const h5slab_dataset_info info = query.dataset.info();
  const std::string layout = info.layout == H5SLAB_LAYOUT_CHUNKED
                                 ? "chunks of " + shape_text({info.chunk_shape, query.space.rank()})
                                 : layout_name(info.layout);
  row("dataset", fmt::format("{} of {}, {}", shape_text(query.space.shape()),
                             query.dataset.type().info().description, layout));
  row("result",
      fmt::format("{}, {}", shape_text(query.result_shape), size_text(report.returned_nbytes)));
  row("chunks touched", fmt::format("{} of {}", report.chunks_touched, report.chunks_total));
  if (report.chunks_unwritten > 0) {
    row("chunks never written", std::to_string(report.chunks_unwritten));
  }
  const std::optional<h5slab_file_info> remote = remote_info(query.dataset);
  row("fetched", fmt::format("{} in {}", size_text(report.fetched_nbytes),
                             counted(report.reads, remote ? "request" : "read")));
  if (remote) {
    row("metadata fetched", fmt::format("{} in {}", size_text(remote->fetched_nbytes),
                                        counted(remote->request_count, "request")));
  }
  if (report.returned_nbytes > 0) {
    row("bytes fetched per byte returned",
        fmt::format("{:.2f}", static_cast<double>(report.fetched_nbytes) /
                                  static_cast<double>(report.returned_nbytes)));
  }
  row("threads", std::to_string(report.threads));
  if (device) {
    row("decode", side_name(report.decode));
    row("gather", side_name(report.gather));
  }
  row("path", report.path);
  if (info.layout == H5SLAB_LAYOUT_VIRTUAL) print_sources(sources_of(query.dataset), out);
}

void explain_as_json(const Query& query, const h5slab_read_report& report, Printer& out) {
  JsonWriter json(out);
  json.begin_object();
  describe_elements(query.space, query.dataset.type(), json);
  json.key("layout").value(layout_name(query.dataset.info().layout));
  json.key("result_shape").value(query.result_shape);
  for (const auto& [name, number] : {std::pair{"returned_nbytes", report.returned_nbytes},
                                     {"fetched_nbytes", report.fetched_nbytes},
                                     {"reads", report.reads},
                                     {"chunks_total", report.chunks_total},
                                     {"chunks_touched", report.chunks_touched},
                                     {"chunks_unwritten", report.chunks_unwritten}}) {
    json.key(name).value(number);
  }
  if (const auto remote = remote_info(query.dataset)) {
    json.key("metadata_nbytes").value(remote->fetched_nbytes);
    json.key("metadata_requests").value(remote->request_count);
  }
  json.key("threads").value(report.threads);
  json.key("uses_libhdf5").value(report.uses_libhdf5 != 0);
  json.key("decode").value(side_name(report.decode));
  json.key("gather").value(side_name(report.gather));
  json.key("path").value(std::string_view(report.path));
  if (query.dataset.info().layout == H5SLAB_LAYOUT_VIRTUAL) {
    write_sources(sources_of(query.dataset), json);
  }
  json.end();
}

}  // namespace

int run_explain(CommandLine& line) {
  QueryArguments arguments;
  bool as_json = false;
  line.flag("--json", as_json, "Print JSON");
  arguments.declare_device(line);
  arguments.declare(line);
  line.parse(R"(
  h5slab explain run.h5 /x 1::10             what reading every 10th element would cost
  h5slab explain run.h5 /x 1::10 --device    and into GPU memory; this needs no GPU)");
  arguments.check_device();
  arguments.input.file.missing_sources = H5SLAB_MISSING_SOURCES_FILL;  // They are to be listed.

  const Query query(arguments);
  const Type type = query.dataset.type().to_native();
  const h5slab_read_report report =
      query.dataset.explain(query.read_as(type), arguments.device ? H5SLAB_DEVICE : H5SLAB_HOST);
  Printer out;
  if (as_json) {
    explain_as_json(query, report, out);
  } else {
    explain_as_text(query, report, arguments.device, out);
  }
  out.finish();
  return 0;
}

}  // namespace h5slab::tools
