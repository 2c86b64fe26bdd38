#include "values/device_values.hpp"

#include "device/copy.hpp"
#include "device/memory.hpp"

#include <algorithm>
#include <atomic>

namespace slab {
namespace {

constexpr std::size_t kArrowAlignment = 64;

// Fewer bytes are not worth an allocation and a trip of its own.
constexpr std::size_t kLeastStreamedNbytes = 1 * kMiB;

template <class Visit>
void for_each_column(Column& column, const Visit& visit) {
  visit(column);
  for (Column& child : column.children) for_each_column(child, visit);
}

}  // namespace

Column column_on_device(const TypePtr& type, Index count, int device, std::shared_ptr<Byte> data) {
  const Bytes bytes(data.get(), count * type->size);
  return {.type = type,
          .count = count,
          .on_device = Column::OnDevice{device, {std::move(data)}, {bytes, {}, {}}}};
}

std::optional<Column::OnDevice> stream_to_device(const HeapItems& items, bool are_strings,
                                                 const DeviceTarget& target, int threads) {
  const Index size = items.item_nbytes();
  const std::size_t nbytes = items.item_count() * size;
  if (nbytes < kLeastStreamedNbytes) return std::nullopt;
  const auto parts = items.cut(max_upload_nbytes(target.options));
  if (!parts) return std::nullopt;

  const std::shared_ptr<Byte> memory = allocate_pooled(target.device, nbytes);
  std::vector<MutableBytes> targets;
  for (const HeapItems::Part& part : *parts) {
    targets.emplace_back(memory.get() + part.offsets.front() * size,
                         memory.get() + part.offsets.back() * size);
  }
  std::atomic<bool> has_nul = false;
  std::atomic<bool> is_text = are_strings;
  upload(targets, target, threads, [&](std::size_t k, MutableBytes staged) {
    if (has_nul) return;
    items.fetch((*parts)[k], staged.data());
    if (are_strings && as_text(staged).find('\0') != std::string_view::npos) has_nul = true;
    if (is_text && !are_all_utf8(staged, (*parts)[k].offsets)) is_text = false;
  });
  if (has_nul) return std::nullopt;
  return Column::OnDevice{target.device, {memory}, {{memory.get(), nbytes}, {}, {}}, is_text};
}

void move_to_device(Column& column, const DeviceTarget& target, int threads) {
  std::size_t nbytes = 0;
  for_each_column(column, [&](const Column& part) {
    for (const Buffer* buffer : {&part.data, &part.offsets, &part.validity}) {
      nbytes += round_up(buffer->size(), kArrowAlignment);
    }
  });
  const std::shared_ptr<Byte> memory = allocate_pooled(target.device, nbytes);

  const std::size_t most = max_upload_nbytes(target.options);
  std::vector<const Byte*> sources;
  std::vector<MutableBytes> targets;
  Byte* next = memory.get();
  const auto place = [&](const Buffer& buffer, Bytes& on_device) {
    if (buffer.size() == 0) return;
    on_device = {next, buffer.size()};
    for (std::size_t at = 0; at < buffer.size(); at += most) {
      sources.push_back(buffer.data() + at);
      targets.emplace_back(next + at, std::min(most, buffer.size() - at));
    }
    next += round_up(buffer.size(), kArrowAlignment);
  };
  for_each_column(column, [&](Column& part) {
    if (!part.on_device) {
      const bool is_text =
          part.type->type_class == TypeClass::variable_string && part.is_all_utf8();
      part.on_device = {target.device, {}, {}, is_text};
    }
    part.on_device->memory.push_back(memory);
    place(part.data, part.on_device->buffers.data);
    place(part.offsets, part.on_device->buffers.offsets);
    place(part.validity, part.on_device->buffers.validity);
  });
  upload(targets, target, threads, [&](std::size_t k, MutableBytes staged) {
    std::copy_n(sources[k], staged.size(), staged.begin());
  });
  for_each_column(column, [](Column& part) {
    for (Buffer* buffer : {&part.data, &part.offsets, &part.validity}) *buffer = Buffer();
  });
}

}  // namespace slab
