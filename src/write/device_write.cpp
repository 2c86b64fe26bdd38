#include "write/device_write.hpp"

#include <algorithm>
#include <bit>

#include "base/cpu_count.hpp"
#include "device/copy.hpp"
#include "select/chunk_parts.hpp"
#include "write/writable.hpp"

namespace slab {
namespace {

// The threads wait for each other at the end of a part, so it has a chunk for each if it can.
Index elements_per_part(const DatasetHeader& header, Index size, const WorkOptions& options) {
  constexpr std::uint64_t kUsualNbytes = 64 * kMiB;
  const std::uint64_t usual = std::min(kUsualNbytes, std::bit_floor(options.memory_nbytes / 2));
  const int threads = options.threads > 0 ? options.threads : default_thread_count();
  const std::uint64_t chunk_nbytes =
      header.layout.layout_class == LayoutClass::chunked
          ? saturating_multiply<std::uint64_t>(element_count(header.chunk_shape), size)
          : 0;
  const std::uint64_t nbytes =
      std::min(std::max(usual, saturating_multiply(chunk_nbytes, threads)), options.memory_nbytes);
  return std::max<Index>(static_cast<Index>(nbytes / size), 1);
}

// Each part of the dense elements is on its way from the GPU while the one before is written.
class DeviceProducer final : public ChunkProducer {
 public:
  DeviceProducer(const Datatype& type, Downloads& downloads, ChunkParts parts, const Extent& extent)
      : type_(type), downloads_(downloads), parts_(std::move(parts)), space_(extent) {
    request_next();
  }

  // Counts the elements that came before the latest part.
  [[nodiscard]] Index done_count() const { return done_count_; }

  std::optional<WritePart> next() override {
    done_count_ = given_count_;
    if (!requested_) return std::nullopt;
    space_.select(*std::exchange(requested_, std::nullopt));
    given_count_ += space_.selected_count();
    const Bytes elements = downloads_.take();
    request_next();
    return WritePart{space_, {type_, nullptr, elements}};
  }

 private:
  void request_next() {
    std::optional<ChunkPart> part = parts_.next();
    if (!part) return;
    const auto nbytes_of = [&](Index count) {
      return static_cast<std::size_t>(count * type_.size);
    };
    std::vector<DownloadRuns> runs;
    runs.reserve(part->ordinals.size());
    for (const OrdinalRuns& it : part->ordinals) {
      runs.push_back({nbytes_of(it.first), nbytes_of(it.length), nbytes_of(it.step),
                      static_cast<std::size_t>(it.count)});
    }
    downloads_.request(std::move(runs));
    requested_ = std::move(part->selection);
  }

  const Datatype& type_;
  Downloads& downloads_;
  ChunkParts parts_;
  Space space_;
  std::optional<Selection> requested_;
  Index done_count_ = 0;
  Index given_count_ = 0;
};

}  // namespace

void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options) {
  const DatasetHeader& header = writable_header(dataset);
  const Space space = file_space != nullptr ? *file_space : Space(header.extent);
  const Index count = count_selected(space, header.extent);
  const Bytes on_device = source.buffer.first(check_source(source, count));
  const auto write_all = [&](Bytes elements) {
    write(dataset, {source.memory_type, source.memory_space, elements}, &space, options);
  };
  if (count == 0) return write_all({});
  check_device_source(on_device, stream);

  const Index most = elements_per_part(header, source.memory_type.size, options);
  const bool is_one_part = source.memory_space != nullptr || count <= most;
  const std::unique_ptr<Downloads> downloads = open_downloads(
      on_device, stream, is_one_part ? on_device.size() : most * source.memory_type.size,
      options.memory_nbytes);
  if (is_one_part) {
    downloads->request({{0, on_device.size(), 0, 1}});
    return write_all(downloads->take());
  }

  DeviceProducer producer(source.memory_type, *downloads,
                          {space.selection(), space.shape(), header.chunk_shape, most},
                          space.extent());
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
