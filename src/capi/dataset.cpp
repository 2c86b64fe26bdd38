#include "capi/common/opened_dataset.hpp"
#include "ops/source_list.hpp"

using namespace slab;

namespace {

// This is for the parts that no write changes. They live until the handle is closed or refreshed.
std::shared_ptr<const DatasetHeader> header_of(const h5slab_dataset* handle) {
  const std::shared_ptr<const Dataset> dataset = dataset_of(handle);
  const FileAccess access(dataset->object(), Purpose::inquire);
  return {dataset, &dataset->header()};
}

h5slab_allocation_time allocation_time_of(const DatasetHeader& header) {
  if (header.fill.allocation != AllocationTime::by_layout) {
    return static_cast<h5slab_allocation_time>(header.fill.allocation);
  }
  switch (header.layout.layout_class) {
    case LayoutClass::compact: return H5SLAB_ALLOCATE_EARLY;
    case LayoutClass::contiguous: return H5SLAB_ALLOCATE_LATE;
    default: return H5SLAB_ALLOCATE_INCREMENTALLY;
  }
}

std::shared_ptr<const std::vector<VirtualMapping>> mappings_of(const h5slab_dataset* handle) {
  const auto state = required(handle, "the dataset")->now();
  const Dataset& dataset = state->value;
  const FileAccess access(dataset.object());
  const auto& mappings = state->mappings.get([&] {
    return in_context(
        [&] { return dataset.name_in_messages(); },
        [&] { return read_virtual_mappings(dataset.file().container(), dataset.header().layout); });
  });
  return {state, &mappings};
}

h5slab_chunk_info chunk_info(const Dataset& dataset, Coordinates chunk,
                             const ChunkLocation& location) {
  h5slab_chunk_info info{};
  info.struct_size = sizeof info;
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    info.start[axis] = chunk[axis] * dataset.header().chunk_shape[axis];
  }
  if (!location.is_written() || !dataset.header().external_segments.empty()) return info;
  info.is_written = 1;
  info.skipped_filters = location.skipped_filters & dataset.header().pipeline.mask_of_all();
  info.offset = dataset.file().container().superblock().offset + location.address;
  info.nbytes = location.nbytes;
  return info;
}

Shape chunk_holding(const DatasetHeader& header, std::span<const std::uint64_t> element) {
  if (header.extent.is_null ||
      !std::ranges::equal(element, header.extent.shape,
                          [](auto a, auto b) { return std::cmp_less(a, b); })) {
    fail(Cause::out_of_range, "the element {} is out of range: the shape is {}", to_text(element),
         to_text(header.extent.shape));
  }
  Shape chunk;
  for (const std::uint64_t coordinate : element) {
    chunk.push_back(static_cast<Index>(coordinate) / header.chunk_shape[chunk.size()]);
  }
  return chunk;
}

// Passes the dataset and the chunk that holds `element` to `use`.
template <class Use>
h5slab_status with_chunk(const h5slab_dataset* dataset, const uint64_t* element, const Use& use) {
  return guarded([&] {
    const OpenedDataset now(dataset, DatasetAccess::Chunks::stored);
    const DatasetHeader& header = now->header();
    in_context([&] { return now->name_in_messages(); },
               [&] {
                 const Shape chunk = chunk_holding(
                     header, items(element, header.extent.shape.size(), "the element"));
                 const auto index = open_chunk_index(now->file().container(), header);
                 use(*now, chunk_info(*now, chunk, now->locate(*index, chunk)));
               });
  });
}

}  // namespace

h5slab_status h5slab_dataset_open(const h5slab_file* file, const char* path,
                                  h5slab_dataset** dataset) {
  return open_handle(dataset, [&] {
    return required(file, "the file")->derive([&](const std::shared_ptr<const File>& opened) {
      const FileAccess access(*opened, Purpose::inquire);
      return Dataset::for_handle(Object::root(opened).open(required(path, "the path")));
    });
  });
}

h5slab_status h5slab_dataset_from_object(const h5slab_object* object, h5slab_dataset** dataset) {
  return open_handle(dataset, [&] {
    const auto state = required(object, "the object")->now();
    return Derived{open_dataset(state->value), state->lineage};
  });
}

h5slab_status h5slab_dataset_object(const h5slab_dataset* dataset, h5slab_object** object) {
  return open_handle(object, [&] {
    const auto state = required(dataset, "the dataset")->now();
    return Derived{state->value.object(), state->lineage};
  });
}

h5slab_status h5slab_dataset_refresh(h5slab_dataset* dataset) {
  return guarded([&] {
    OpenFile* const open = required(dataset, "the dataset")->open_file();
    if (open != nullptr && open->edition()->file->holds_commits()) open->refresh();
    const auto state = dataset->now();
    const Dataset& old = state->value;
    const FileAccess access(old.object());
    if (old.file().writer() != nullptr || old.file().pin() != nullptr) return;  // It is current.
    in_context([&] { return old.name_in_messages(); }, [&] { old.file().snapshot().refresh(); });
    dataset->replace({Dataset(old.object()), state->lineage});
  });
}

h5slab_status h5slab_dataset_hold(const h5slab_dataset* dataset, h5slab_dataset** held) {
  return guarded([&] {
    *required(held, "the place for the new handle") = nullptr;
    *held = new h5slab_dataset(Staying(), *required(dataset, "the dataset"));
  });
}

h5slab_status h5slab_dataset_space(const h5slab_dataset* dataset, h5slab_space** space) {
  return open_handle(space, [&] { return Space(current_extent(*dataset_of(dataset))); });
}

h5slab_status h5slab_dataset_type(const h5slab_dataset* dataset, h5slab_type** type) {
  return open_handle(type, [&] {
    const std::shared_ptr<const Dataset> opened = dataset_of(dataset);
    if (opened->is_part_of_header()) return stored_type_of(*OpenedDataset(dataset));
    const FileAccess access(opened->object(), Purpose::inquire);
    return stored_type_of(*opened);
  });
}

h5slab_status h5slab_dataset_get_info(const h5slab_dataset* dataset, h5slab_dataset_info* info) {
  return guarded([&] {
    const auto held = header_of(dataset);
    const DatasetHeader& header = *held;
    h5slab_dataset_info result{};
    result.layout = static_cast<h5slab_layout>(header.layout.layout_class);
    result.chunk_index = static_cast<h5slab_chunk_index>(header.layout.index);
    result.filter_count = header.pipeline.filters().size();
    result.external_count = header.external_segments.size();
    result.has_fill_value = !header.fill.bytes.empty();
    result.fill_is_undefined = header.fill.is_undefined;
    result.fill_time = static_cast<h5slab_fill_time>(header.fill.time);
    result.allocation_time = allocation_time_of(header);
    std::ranges::copy(header.layout.chunk_shape, result.chunk_shape);
    export_struct(result, info, "the dataset info");
  });
}

h5slab_status h5slab_dataset_get_filter(const h5slab_dataset* dataset, size_t i,
                                        h5slab_filter_info* info) {
  return guarded([&] {
    const auto header = header_of(dataset);
    const Filter& filter = item_at(header->pipeline.filters(), i, "filters");
    export_struct<h5slab_filter_info>(
        {0, filter.id, filter.is_optional, find_codec(filter) != nullptr, filter.name.c_str(),
         filter.parameters.size(), filter.parameters.data()},
        info, "the filter info");
  });
}

h5slab_status h5slab_dataset_get_external(const h5slab_dataset* dataset, size_t i,
                                          h5slab_external_info* info) {
  return guarded([&] {
    const auto header = header_of(dataset);
    const ExternalSegment& segment = item_at(header->external_segments, i, "external segments");
    export_struct<h5slab_external_info>({0, segment.name.c_str(), segment.offset, segment.nbytes},
                                        info, "the external info");
  });
}

h5slab_status h5slab_dataset_count_mappings(const h5slab_dataset* dataset, size_t* count) {
  return guarded([&] { *required(count, "the count") = mappings_of(dataset)->size(); });
}

h5slab_status h5slab_dataset_get_mapping(const h5slab_dataset* dataset, size_t i,
                                         h5slab_mapping_info* info) {
  return guarded([&] {
    const auto mappings = mappings_of(dataset);
    const VirtualMapping& mapping = item_at(*mappings, i, "mappings");
    export_struct<h5slab_mapping_info>(
        {0, mapping.source.file.c_str(), mapping.source.dataset.c_str(),
         to_selection(mapping.in_source), to_selection(mapping.in_virtual)},
        info, "the mapping info");
  });
}

h5slab_status h5slab_dataset_find_sources(const h5slab_dataset* dataset, h5slab_source_fn visit,
                                          void* context) {
  return guarded([&] {
    required(visit, "the callback");
    for (const auto& [source, failure] : list_sources(*OpenedDataset(dataset))) {
      const h5slab_source_info info{
          sizeof info, source.file.c_str(), source.dataset.c_str(),
          failure ? static_cast<h5slab_status>(failure->cause()) : H5SLAB_OK,
          failure ? failure->what() : ""};
      if (visit(&info, context) != 0) return;
    }
  });
}

h5slab_status h5slab_dataset_fill_value(const h5slab_dataset* dataset, h5slab_attribute** value) {
  return open_handle(value,
                     [&] { return Derived{OpenedDataset(dataset)->fill_value(), Lineage()}; });
}

h5slab_status h5slab_dataset_find_chunk(const h5slab_dataset* dataset, const uint64_t* element,
                                        h5slab_chunk_info* info) {
  return with_chunk(dataset, element,
                    [&](const Dataset& /*source*/, const h5slab_chunk_info& chunk) {
                      export_struct(chunk, info, "the chunk info");
                    });
}

h5slab_status h5slab_dataset_read_chunk(const h5slab_dataset* dataset, const uint64_t* element,
                                        void* buffer, size_t buffer_nbytes) {
  return with_chunk(dataset, element, [&](const Dataset& source, const h5slab_chunk_info& chunk) {
    if (chunk.is_written == 0) fail(Cause::not_found, "the file holds no such chunk");
    if (buffer_nbytes < chunk.nbytes) {
      fail(Cause::short_buffer, "the chunk has {} bytes, and the buffer {}", chunk.nbytes,
           buffer_nbytes);
    }
    source.file().container().source().read(
        chunk.offset, {static_cast<Byte*>(required(buffer, "the buffer")), chunk.nbytes});
  });
}

h5slab_status h5slab_dataset_visit_chunks(const h5slab_dataset* dataset, h5slab_chunk_fn visit,
                                          void* context) {
  struct Stop {};
  return guarded([&] {
    const OpenedDataset now(dataset, DatasetAccess::Chunks::stored);
    const Dataset& source = *now;
    required(visit, "the callback");
    try {
      in_context([&] { return source.name_in_messages(); },
                 [&] {
                   source.for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
                     const h5slab_chunk_info info = chunk_info(source, chunk, location);
                     if (info.is_written != 0 && visit(&info, context) != 0) throw Stop();
                   });
                 });
    } catch (const Stop&) {
      return;
    }
  });
}

h5slab_status h5slab_dataset_close(h5slab_dataset* dataset) {
  return close_handle(dataset);
}
