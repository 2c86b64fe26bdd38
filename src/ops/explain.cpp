#include "ops/explain.hpp"

#include <set>

#include "read/waves.hpp"

namespace slab {
namespace {

const char* describe_source(const DatasetHeader& header) {
  if (header.layout.layout_class == LayoutClass::compact) return "object header";
  return header.external_segments.empty() ? "fetch" : "fetch from external storage";
}

std::string describe_gather(const Transfer& transfer) {
  if (!transfer.plan().space().row_ranges().empty()) return "copy of ranges";
  const Selection& selection = transfer.plan().space().selection();
  if (std::holds_alternative<Points>(selection)) return "point gather";
  const auto* product = std::get_if<Product>(&selection);
  if (product == nullptr) return "union gather";
  bool is_strided = false;
  for (const AxisSelection& axis : product->axes) {
    const auto* slice = std::get_if<Slice>(&axis);
    if (slice == nullptr) return "index list gather";
    is_strided = is_strided || slice->stride != 1 || slice->reversed;
  }
  if (!is_strided) return "copy";
  const bool is_dense =
      transfer.result().placement().contiguous_offset({0, transfer.element_count()}).has_value();
  return product->axes.size() == 1 && is_dense ? "1-D strided gather" : "strided gather";
}

std::string describe_conversion(const Conversion& conversion) {
  if (conversion.is_copy()) return "";
  const auto steps = conversion.steps();
  if (steps.size() == 1 && steps[0].kind == ConversionStep::Kind::swap) return " + byte swap";
  return " + conversion";
}

std::string describe_path(const Transfer& transfer, std::optional<DeviceRoute> route) {
  if (transfer.element_count() == 0) return "nothing selected";
  const DatasetHeader& header = transfer.dataset().header();
  std::string gather = describe_gather(transfer);
  std::string path = transfer.dataset().is_only_fill() ? "fill value" : describe_source(header);
  if (route && route->is_from_cache) {
    return "device chunk cache > " + gather + describe_conversion(transfer.result().conversion()) +
           " on the device";
  }
  const bool device_decodes = route && route->decode != RunsOn::host;
  if (device_decodes) path += " > send to the device";
  const std::span<const Filter> filters = header.pipeline.filters();
  for (std::size_t i = filters.size(); i-- > 0;) {
    const Arrangement left =
        i == 0 ? header.pipeline.left_to_gather(filters[0]) : Arrangement::plain;
    if (left == Arrangement::shuffled) {
      gather += " + unshuffle";
    } else if (left == Arrangement::packed) {
      gather += " from " + to_text(filters[0]) + " bits";
    } else {
      path +=
          " > " + to_text(filters[i]) + (find_codec(filters[i]) != nullptr ? "" : " in libhdf5");
    }
  }
  gather += describe_conversion(transfer.result().conversion());
  if (!route) return path + " > " + gather;
  if (device_decodes) {
    return path + " > " + gather + " on the device" +
           (route->decode == RunsOn::both ? "; some threads decode on the host" : "");
  }
  if (route->gather == RunsOn::host) {
    return path + " > " + gather + " on the host > send to the device";
  }
  return path + " > send to the device > " + gather + " on the device";
}

}  // namespace

ChunkCounts count_chunks(const Transfer& transfer) {
  const Dataset& dataset = transfer.dataset();
  const DatasetHeader& header = dataset.header();
  ChunkCounts counts;
  counts.total = header.extent.is_null ? 0 : element_count(header.chunk_counts());
  if (transfer.element_count() == 0) return counts;
  const Space& space = transfer.plan().space();
  const Excerpt* const excerpt = transfer.plan().excerpt();
  const Grid grid(header.chunk_shape);
  const auto plan = excerpt != nullptr ? excerpt->plan(grid, true) : make_plan(space, grid);
  const auto index = open_chunk_index(dataset.file().container(), header);
  for (PieceList pieces; plan->next(1024, pieces);) {
    counts.touched += pieces.size();
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      if (dataset.is_unwritten(*index, pieces.chunk(piece))) ++counts.unwritten;
    }
  }
  return counts;
}

Explanation explain(Transfers transfers, const ReadOptions& options, RouteChooser choose) {
  Explanation result;
  for (const Transfer* const& whole : transfers) {
    std::set<std::pair<FileId, Address>> sources;
    const auto add = [&](const Transfer& transfer) {
      const Dataset& dataset = transfer.dataset();
      if (dataset.is_only_fill()) return;
      const ChunkCounts chunks = in_context([&] { return dataset.name_in_messages(); },
                                            [&] { return count_chunks(transfer); });
      if (sources.emplace(dataset.file().container().source().id(), dataset.header().address)
              .second) {
        result.chunks.total += chunks.total;
      }
      result.chunks.touched += chunks.touched;
      result.chunks.unwritten += chunks.unwritten;
      result.uses_libhdf5 = result.uses_libhdf5 || dataset.needs_fallback();
    };
    const ReadOptions quiet{.threads = options.threads, .progress = {}};
    read_in_waves({&whole, 1}, quiet, [&](Transfers wave, const ReadOptions&) {
      for (const Transfer* transfer : wave) add(*transfer);
      if (result.path.empty()) {
        result.route = choose(wave);
        result.path = describe_path(leader_of(wave), result.route);
      }
      return ReadSummary();
    });
    if (&whole == transfers.data() && whole->dataset().header().is_virtual()) {
      result.path =
          fmt::format("{} of a virtual dataset's sources > {}", sources.size(), result.path);
    }
  }
  return result;
}

}  // namespace slab
