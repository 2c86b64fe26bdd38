#include "write/device_write.hpp"

#include <algorithm>

#include "device/copy.hpp"
#include "select/selection_part.hpp"
#include "write/writable.hpp"

namespace slab {
namespace {

// Downloads dense elements in parts of at most `most`, which end at chunk borders where they can.
class DeviceProducer final : public ChunkProducer {
 public:
  DeviceProducer(const WriteSource& source, const Space& file_space, const Shape& chunk_shape,
                 Index most, void* stream)
      : source_(source),
        whole_(file_space),
        chunk_shape_(chunk_shape),
        most_(most),
        stream_(stream),
        part_(file_space.extent()) {}

  // Counts the elements that came before the latest part.
  [[nodiscard]] Index done_count() const { return first_; }

  std::optional<WritePart> next() override {
    first_ = end_;
    if (first_ == whole_.selected_count()) return std::nullopt;
    part_.select(selection_part(whole_.selection(), whole_.shape(), chunk_shape_, first_, most_));
    end_ += part_.selected_count();
    const Index size = source_.memory_type.size;
    download(source_.buffer.subspan(first_ * size), on_host_.reset((end_ - first_) * size),
             stream_);
    return WritePart{part_, {source_.memory_type, nullptr, on_host_.bytes()}};
  }

 private:
  const WriteSource& source_;
  const Space& whole_;
  const Shape& chunk_shape_;
  Index most_;
  void* stream_;
  Space part_;
  Index first_ = 0;
  Index end_ = 0;
  Buffer on_host_;
};

}  // namespace

void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options) {
  const DatasetHeader& header = writable_header(dataset);
  const Space space = file_space != nullptr ? *file_space : Space(header.extent);
  const Index count = count_selected(space, header.extent);
  const Bytes on_device = source.buffer.first(check_source(source, count));
  if (count > 0) check_device_source(on_device, stream);

  const std::uint64_t most =
      std::max<std::uint64_t>(options.memory_nbytes / source.memory_type.size, 1);
  if (source.memory_space != nullptr || std::cmp_less_equal(count, most)) {
    Buffer on_host;
    if (count > 0) download(on_device, on_host.reset(on_device.size()), stream);
    return write(dataset, {source.memory_type, source.memory_space, on_host.bytes()}, &space,
                 options);
  }

  DeviceProducer producer(source, space, header.chunk_shape, static_cast<Index>(most), stream);
  WorkOptions for_part = options;
  if (options.progress) {
    for_part.progress = [&](std::uint64_t done, std::uint64_t /*total*/) {
      const Index size = header.type->size;
      return options.progress(producer.done_count() * size + done, count * size);
    };
  }
  write_produced(dataset, producer, for_part);
}

}  // namespace slab
