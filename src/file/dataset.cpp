#include "file/dataset.hpp"

#include <algorithm>

namespace slab {

Dataset::Dataset(Object object)
    : object_(std::move(object)),
      header_(in_context(
          [&] { return name_in_messages(); },
          [&] { return std::make_shared<DatasetHeader>(object_.header(ObjectKind::dataset)); })) {
  if (header_->is_virtual() && header_->extent.has_unlimited_axis()) {
    in_context([&] { return name_in_messages(); },
               [&] { header_->set_shape(virtual_layout().shape); });
  }
}

Dataset::Dataset(Object object, std::string name, DatasetHeader header)
    : object_(std::move(object)),
      name_(std::move(name)),
      header_(std::make_shared<DatasetHeader>(std::move(header))) {}

Dataset::Dataset(Object object, const PendingDataset& pending)
    : object_(std::move(object)), header_(pending.header), pending_(&pending) {}

Dataset Dataset::for_handle(Object object) {
  const File& file = *object.file;
  WriterView* const writer = file.writer();
  if (writer == nullptr) return Dataset(std::move(object));
  const DatasetHeader& known =
      in_context([&] { return object.name_in_messages(); },
                 [&]() -> const DatasetHeader& { return writer->known_header(object); });
  if (!known.is_virtual() &&
      (writer->needs_flush_for(object.address) || writer->has_mixed_bytes())) {
    return {std::move(object), "", known};
  }
  known.is_virtual() ? file.follow_writer() : file.follow_writer_for_contents(object.address);
  return Dataset(std::move(object));
}

Dataset Dataset::as_of_now() const {
  if (attribute_name_ && found_at_ != file().writer()->edit_count()) {
    return attribute(object_, *attribute_name_);
  }
  if (is_part_of_header()) {  // A fill value never changes.
    if (header_->type->has_variable_part()) file().follow_writer_for_contents(object_.address);
    return *this;
  }
  if (header_->is_virtual()) return Dataset(object_);
  return {object_, file().writer()->pending(object_)};
}

Bytes Dataset::dirty_elements(Coordinates chunk, Buffer& room) const {
  if (pending_ == nullptr) return {};
  const auto found = pending_->dirty.find(chunk);
  if (found == pending_->dirty.end()) return {};
  CodecScratch scratch;
  return pending_->all_elements(chunk, found->second, scratch, room);
}

void Dataset::for_each_dirty_chunk(FunctionRef<void(Coordinates chunk)> visit) const {
  if (pending_ == nullptr) return;
  for (const auto& entry : pending_->dirty) visit(entry.first);
}

Dataset Dataset::attribute(const Object& object, std::string_view name) {
  const std::string described = "attribute " + quote(name);
  std::optional<DatasetHeader> header =
      in_context([&] { return object.name_in_messages() + ", " + described; },
                 [&] { return object.find_attribute(name); });
  if (!header) fail(Cause::not_found, "{}: there is no {}", object.name_in_messages(), described);
  Dataset attribute(object, described, *std::move(header));
  attribute.attribute_name_ = name;
  if (const WriterView* writer = object.file->writer()) attribute.found_at_ = writer->edit_count();
  return attribute;
}

Dataset Dataset::fill_value() const {
  if (std::cmp_greater(header_->type->size, file().container().limits().attribute_nbytes)) {
    fail(Cause::limit, "{}: an element has more bytes than max_attribute_nbytes allows",
         name_in_messages());
  }
  const auto value = std::make_shared<Buffer>(header_->type->size);
  std::ranges::fill(value->bytes(), 0);
  std::ranges::copy(header_->fill.bytes, value->data());
  const Block block{value, value->bytes(), kNoAddress, "fill value", file().container().widths()};
  return {object_, "fill value", {Extent(), header_->type, block}};
}

Dataset Dataset::unwritten(const Shape& shape) const {
  DatasetHeader header(Extent(), header_->type, {});
  header.layout = {};
  header.fill = header_->fill;
  if (header_->is_virtual()) header.fill.time = FillTime::if_set;  // libhdf5 ignores "never" there.
  header.set_shape(shape);
  return {object_, "", std::move(header)};
}

const VirtualLayout& Dataset::virtual_layout() const {
  return shared_->virtual_layout.get([this] { return resolve_layout(object_, *header_); });
}

std::string Dataset::name_in_messages() const {
  return name_.empty() ? object_.name_in_messages() : object_.name_in_messages() + ", " + name_;
}

ChunkLocation Dataset::locate(ChunkIndex& index, Coordinates chunk) const {
  return checked(index.find(chunk), chunk);
}

void Dataset::locate_many(ChunkIndex& index, std::span<ChunkLookup> lookups) const {
  if (lookups.empty()) return;
  std::size_t current = 0;
  in_context([&] { return header_->describe_chunk(lookups[current].chunk); },
             [&] {
               index.find_many(lookups, current);
               for (current = 0; current < lookups.size(); ++current) {
                 ChunkLookup& lookup = lookups[current];
                 lookup.location = checked(lookup.location, lookup.chunk);
               }
             });
}

bool Dataset::is_unwritten(ChunkIndex& index, Coordinates chunk) const {
  const bool is_indexed =
      header().layout.layout_class != LayoutClass::compact && !header().is_virtual();
  const bool is_dirty = pending_ != nullptr && pending_->dirty.contains(chunk);
  return is_indexed && !is_dirty && !index.find(chunk).is_written();
}

void Dataset::for_each_chunk(ChunkVisitor visit) const {
  const Shape counts = header_->chunk_counts();
  const auto is_inside = [](Index coordinate, Index count) {
    return coordinate >= 0 && coordinate < count;
  };
  open_chunk_index(file().container(), *header_)
      ->for_each([&](Coordinates chunk, const ChunkLocation& location) {
        if (!std::ranges::equal(chunk, counts, is_inside)) return;
        visit(chunk, in_context([&] { return header_->describe_chunk(chunk); },
                                [&] { return checked(location, chunk); }));
      });
}

ChunkLocation Dataset::checked(ChunkLocation location, Coordinates chunk) const {
  if (!location.is_written() || !header_->external_segments.empty()) return location;
  if (header_->layout.edge_chunks_unfiltered && is_edge(chunk)) location.skipped_filters = ~0U;
  if (header_->pipeline.skips_all(location.skipped_filters) &&
      location.nbytes != header_->chunk_nbytes) {
    fail(Cause::corrupt, "expected {} bytes of unfiltered data, found {}", header_->chunk_nbytes,
         location.nbytes);
  }
  file().container().check_range(location.address, location.nbytes, "data");
  return location;
}

bool Dataset::is_edge(Coordinates chunk) const {
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
    if ((chunk[axis] + 1) * header_->chunk_shape[axis] > header_->extent.shape[axis]) return true;
  }
  return false;
}

}  // namespace slab
