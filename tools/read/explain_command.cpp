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

void explain_as_text(const Query& query, const h5slab_read_report& report, bool device,
                     Printer& out) {
  const auto row = [&](const char* name, const std::string& value) {
    out.print("{:<33}{}\n", std::string(name) + ":", value);
  };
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
  row("fetched",
      fmt::format("{} in {}", size_text(report.fetched_nbytes), counted(report.reads, "read")));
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
  json.key("threads").value(report.threads);
  json.key("uses_libhdf5").value(report.uses_libhdf5 != 0);
  json.key("decode").value(side_name(report.decode));
  json.key("gather").value(side_name(report.gather));
  json.key("path").value(std::string_view(report.path));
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
