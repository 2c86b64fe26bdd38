#include "tools/common/storage.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace h5slab::tools {

Footprint::Footprint(const Dataset& dataset)
    : info(dataset.info()),
      shape(dataset.space().shape()),
      element_nbytes(dataset.type().nbytes()) {
  if (__builtin_mul_overflow(dataset.space().info().element_count, element_nbytes,
                             &logical_nbytes)) {
    logical_nbytes = UINT64_MAX;
  }
  if (info.layout == H5SLAB_LAYOUT_COMPACT || info.external_count > 0) {
    stored_nbytes = logical_nbytes;
  } else if (info.layout == H5SLAB_LAYOUT_CONTIGUOUS) {
    dataset.visit_chunks([&](const h5slab_chunk_info& all) {
      stored_nbytes = all.nbytes;
      offset = all.offset;
    });
  }
  written_nbytes = stored_nbytes;
  if (info.layout != H5SLAB_LAYOUT_CHUNKED) return;

  chunk_shape.assign(info.chunk_shape, info.chunk_shape + shape.size());
  chunk_nbytes = element_nbytes;
  chunk_count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    chunk_nbytes *= chunk_shape[axis];
    chunk_count *= (shape[axis] + chunk_shape[axis] - 1) / chunk_shape[axis];
  }
  dataset.visit_chunks([&](const h5slab_chunk_info& chunk) {
    ++written_chunk_count;
    stored_nbytes += chunk.nbytes;
    std::uint64_t nbytes = element_nbytes;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      nbytes *= std::min(chunk_shape[axis], shape[axis] - chunk.start[axis]);
    }
    written_nbytes += nbytes;
  });
}

double Footprint::compression_ratio() const {
  return stored_nbytes > 0
             ? static_cast<double>(written_nbytes) / static_cast<double>(stored_nbytes)
             : 1;
}

const char* layout_name(h5slab_layout layout) {
  switch (layout) {
    case H5SLAB_LAYOUT_COMPACT: return "compact";
    case H5SLAB_LAYOUT_CONTIGUOUS: return "contiguous";
    case H5SLAB_LAYOUT_CHUNKED: return "chunked";
    default: return "virtual";
  }
}

std::string strategy_name(h5slab_strategy strategy) {
  constexpr std::array kNames{"FSM_AGGR", "PAGE", "AGGR", "NONE"};
  return std::string("H5F_FSPACE_STRATEGY_") + kNames.at(strategy);
}

std::size_t libhdf5_nbytes(const Type& type) {
  const h5slab_type_info info = type.info();
  std::size_t nbytes = info.nbytes;
  switch (info.type_class) {
    case H5SLAB_CLASS_VARIABLE_STRING: return 8;
    case H5SLAB_CLASS_VARIABLE_LIST: return 16;
    case H5SLAB_CLASS_REFERENCE:
      return std::array<std::size_t, 3>{8, 12, 64}.at(info.reference_kind);
    case H5SLAB_CLASS_ARRAY: return nbytes / type.base().nbytes() * libhdf5_nbytes(type.base());
    case H5SLAB_CLASS_COMPOUND:
      for (std::size_t i = 0; i < info.member_count; ++i) {
        const Type field = type.field_type(i);
        nbytes += libhdf5_nbytes(field) - field.nbytes();
      }
      return nbytes;
    default: return nbytes;
  }
}

std::string filter_name(const h5slab_filter_info& filter) {
  static const std::map<int, const char*> kNames{
      {1, "deflate"}, {2, "shuffle"},     {3, "fletcher32"}, {4, "szip"},
      {5, "nbit"},    {6, "scaleoffset"}, {305, "lzo"},      {307, "bzip2"},
      {32000, "lzf"}, {32001, "blosc"},   {32004, "lz4"},    {32008, "bitshuffle"},
      {32013, "zfp"}, {32015, "zstd"},    {32026, "blosc2"}};
  const auto found = kNames.find(filter.id);
  return found != kNames.end() ? found->second : fmt::format("filter {}", filter.id);
}

void describe_elements(const Space& space, const Type& type, JsonWriter& json) {
  const h5slab_space_info info = space.info();
  if (info.is_null == 0) {
    json.key("shape").value(space.shape());
    json.key("max_shape").value(std::span(info.max_shape, info.rank));
  }
  json.key("type").value(type.info().description);
}

void describe_dataset(const Dataset& dataset, const Footprint& storage, JsonWriter& json) {
  describe_elements(dataset.space(), dataset.type(), json);
  json.key("layout").value(layout_name(storage.info.layout));
  json.key("logical_nbytes").value(storage.logical_nbytes);
  json.key("stored_nbytes").value(storage.stored_nbytes);
  if (storage.info.layout != H5SLAB_LAYOUT_CHUNKED) return;
  json.key("chunk_shape").value(storage.chunk_shape);
  json.key("chunks_total").value(storage.chunk_count);
  json.key("chunks_written").value(storage.written_chunk_count);
  json.key("compression_ratio").value(storage.compression_ratio());
  json.key("filters").begin_array();
  for (std::size_t i = 0; i < storage.info.filter_count; ++i) {
    const h5slab_filter_info filter = dataset.filter(i);
    json.begin_object();
    json.key("id").value(filter.id);
    json.key("name").value(filter_name(filter));
    json.key("parameters")
        .value(Extents(filter.parameters, filter.parameters + filter.parameter_count));
    json.end();
  }
  json.end();
}

std::size_t choose_batch_nbytes(const Dataset& dataset, const Type& type,
                                std::vector<h5slab_axis> axes, std::size_t least_nbytes) {
  constexpr double kMost = 1 << 30;
  if (axes.empty()) {
    for (const std::uint64_t extent : dataset.space().shape()) {
      axes.push_back({0, 1, extent, nullptr});
    }
  }
  const h5slab_dataset_info info = dataset.info();
  if (info.filter_count == 0 || axes.empty()) return least_nbytes;
  axes[0].count = std::min(axes[0].count, (info.chunk_shape[0] - 1) / std::abs(axes[0].step) + 1);
  auto nbytes = static_cast<double>(type.nbytes());
  for (const h5slab_axis& axis : axes) nbytes *= static_cast<double>(axis.count);
  return static_cast<std::size_t>(std::clamp(nbytes, static_cast<double>(least_nbytes), kMost));
}

}  // namespace h5slab::tools
