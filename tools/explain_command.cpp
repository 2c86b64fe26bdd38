#include <fmt/core.h>

#include "tools/output_file.hpp"
#include "tools/query.hpp"
#include "tools/text.hpp"

namespace h5slab::tools {
namespace {

std::string storage_text(const h5slab_dataset_info& info, std::size_t rank) {
  switch (info.layout) {
    case H5SLAB_LAYOUT_COMPACT: return "compact";
    case H5SLAB_LAYOUT_CONTIGUOUS: return "contiguous";
    case H5SLAB_LAYOUT_CHUNKED: return "chunks of " + shape_text({info.chunk_shape, rank});
    default: return "virtual";
  }
}

}  // namespace

void run_explain(const QueryArguments& arguments) {
  const Query query(arguments);
  const Type stored = query.dataset.type();
  const Type type = stored.to_native();
  const h5slab_report report =
      query.dataset.explain(query.read_as(type), arguments.device ? H5SLAB_DEVICE : H5SLAB_HOST);

  std::string text;
  const auto row = [&](const char* name, const std::string& value) {
    text += fmt::format("{:<33}{}\n", std::string(name) + ":", value);
  };
  row("dataset",
      fmt::format("{} of {}, {}", shape_text(query.space.shape()), stored.info().description,
                  storage_text(query.dataset.info(), query.space.rank())));
  row("result",
      fmt::format("{}, {}", shape_text(query.result_shape), size_text(report.returned_nbytes)));
  row("chunks touched", fmt::format("{} of {}", report.chunks_touched, report.chunks_total));
  if (report.chunks_unwritten > 0) {
    row("chunks never written", std::to_string(report.chunks_unwritten));
  }
  row("fetched", fmt::format("{} in {} read{}", size_text(report.fetched_nbytes), report.reads,
                             report.reads == 1 ? "" : "s"));
  if (report.returned_nbytes > 0) {
    row("bytes fetched per byte returned",
        fmt::format("{:.2f}", static_cast<double>(report.fetched_nbytes) /
                                  static_cast<double>(report.returned_nbytes)));
  }
  row("threads", std::to_string(report.threads));
  if (arguments.device) {
    row("decode", report.decode == H5SLAB_DECODE_DEVICE ? "device" : "host");
    row("gather", report.gather == H5SLAB_GATHER_DEVICE ? "device" : "host");
  }
  row("path", report.path);

  OutputFile out("-");
  out.write(text);
  out.commit();
}

}  // namespace h5slab::tools
